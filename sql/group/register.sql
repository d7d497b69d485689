-- name members: postgres
-- Each group's parent comes first.
SELECT group_id, name, currency, entity_id, first_period, trim_scale(share) AS share, investment
FROM groups JOIN group_members USING (group_id)
ORDER BY group_id, entity_id <> parent_id, entity_id

-- name add_group: postgres
INSERT INTO groups (group_id, name, currency, parent_id) VALUES (%(group)s, %(name)s, %(currency)s, %(parent)s)

-- name add_member: postgres
INSERT INTO group_members (group_id, entity_id, first_period, share, investment)
VALUES (%(group)s, %(entity)s, %(first_period)s, %(share)s, %(investment)s)
