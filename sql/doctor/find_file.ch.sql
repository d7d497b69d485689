SELECT _path FROM s3(${archive_file}, format = 'One')
