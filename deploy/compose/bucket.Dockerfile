# MinIO's own images were withdrawn. This is the conda-forge build that the embedded stack uses.
FROM mambaorg/micromamba:2
RUN micromamba install --yes --name base --channel conda-forge minio-server \
    && micromamba clean --all --yes \
    && mkdir /home/mambauser/data
CMD ["minio", "server", "--quiet", "/home/mambauser/data"]
