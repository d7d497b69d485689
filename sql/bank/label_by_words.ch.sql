if(reference = '' AND day IN {worded_days:Array(Date)}
       AND min(match(description, '[\\pL\\pN]')) OVER (PARTITION BY day, amount_minor - fee_minor, reference),
   concat('\n', replaceRegexpAll(upperUTF8(normalizeUTF8NFKD(description)), '[^\\pL\\pN]', '')), reference)
