-- name cells: clickhouse reader
SELECT ${cells} FROM (${statement}) AS selected

-- name as_it_is: clickhouse
${value}

-- name csv_text: clickhouse
-- As `formats.as_csv` writes it: what starts like a formula gets a leading ', and what holds a separator is quoted.
if(${value} != '' AND match(${value}, '^[-=+@\\t]|[",\\r\\n]'),
   replaceRegexpOne(replaceAll(replaceRegexpOne(${value}, '^[-=+@\\t\\r]', '\'\\0'), '"', '""'), '(?s)^.*[",\\r\\n].*$', '"\\0"'),
   ${value})

-- name functional_amount: clickhouse
-- The same digits with a point among them, so nothing is rounded.
reinterpret(toInt128(${value}), 'Decimal128(${places})')

-- name own_amount: clickhouse
-- As text, since a column of decimals has one number of places.
multiIf(${value} IS NULL, NULL,
        (transform(selected.currency, {every_currency:Array(String)}, {every_minor_units:Array(UInt8)}, 0) AS places) = 2,
            toDecimalString(reinterpret(toInt128(assumeNotNull(${value})) AS minor, 'Decimal128(2)'), 2),
        places = 1, toDecimalString(reinterpret(minor, 'Decimal128(1)'), 1),
        places = 3, toDecimalString(reinterpret(minor, 'Decimal128(3)'), 3),
        places = 4, toDecimalString(reinterpret(minor, 'Decimal128(4)'), 4),
        toString(minor))
