BACKUP TABLE finance.journal_entries PARTITIONS ${partitions} TO S3(${folder})
