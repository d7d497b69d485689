SELECT sha256, content FROM sealed_documents WHERE sha256 = ANY (%(hashes)s)
