-- An import looks each of its entries up here. With statistics of an empty table every index seems as cheap, and
-- any that has entity_id could be chosen, to read all of the entity's vouchers. None has it in this collation.
DROP INDEX journal_vouchers_entity_id_accounting_date_name_idx;
CREATE INDEX vouchers_by_name ON journal_vouchers (accounting_date, entity_id COLLATE "C", name);

DROP FUNCTION movements_of(uuid[]);
