SELECT pubname FROM pg_publication_tables JOIN pg_publication USING (pubname)
WHERE tablename = 'transactions' AND pubinsert AND pubupdate AND pubdelete AND rowfilter IS NULL
