-- They give or take a message in place of English.
DROP FUNCTION date_fault, posting_faults, admit_posting;
DROP FUNCTION IF EXISTS what_entity_holds(text), clear_empty_entity(text, text);
