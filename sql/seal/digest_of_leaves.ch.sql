-- Through hex, because joining FixedStrings would drop their trailing zero bytes.
hex(SHA256(unhex(arrayStringConcat(arraySort(groupArray(hex(leaf)))))))
