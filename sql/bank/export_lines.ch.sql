INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet', structure = ${bank/line_structure})
SELECT {id:UUID}, line_no, day, amount_minor, reference, description, kind, payout, fee_minor FROM ${fresh}
${seal/parquet_settings}
