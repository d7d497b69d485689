-- Groups and their members. `finance_assets/group/register.py` says which may be added.

-- A login that is limited to some entities has a group only if it has all the members.
CREATE OR REPLACE FUNCTION own_groups() RETURNS SETOF text
STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
BEGIN ATOMIC
    SELECT group_id FROM group_members GROUP BY group_id HAVING bool_and(is_own(entity_id));
END;

-- Changes of members, vouchers and seals take turns on a group.
CREATE OR REPLACE FUNCTION take_group(p_group text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM require_read_committed();
    PERFORM FROM groups WHERE group_id = p_group AND group_id IN (SELECT own_groups()) FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM refuse(message('There is no group {group}.', jsonb_build_object('group', p_group)));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION guard_members() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE held_by text;
BEGIN
    IF TG_OP = 'INSERT' THEN
        IF EXISTS (SELECT FROM groups WHERE lower(group_id) = lower(NEW.entity_id)) THEN
            PERFORM refuse(message('{id} is the id of a group. Choose another.', jsonb_build_object('id', NEW.entity_id)));
        END IF;
        RETURN NEW;
    END IF;
    SELECT min(group_id) INTO held_by FROM group_members WHERE entity_id = OLD.entity_id;
    IF held_by IS NOT NULL AND (TG_OP = 'DELETE' OR (NEW.first_period, NEW.year_end_month, NEW.chart)
                                                 <> (OLD.first_period, OLD.year_end_month, OLD.chart)) THEN
        PERFORM refuse(message(
            '{entity} is in the group {group}, which rests on its chart and its months.',
            jsonb_build_object('entity', OLD.entity_id, 'group', held_by),
            command => 'Take it out first, with `finance group remove`.', desk => 'Take it out of the group first.'));
    END IF;
    RETURN coalesce(NEW, OLD);
END $$;

CREATE OR REPLACE TRIGGER guard_members BEFORE INSERT OR DELETE OR UPDATE OF first_period, year_end_month, chart ON entities
    FOR EACH ROW EXECUTE FUNCTION guard_members();

-- Undoes a mistake, and leaves the group's seals stale. Removing the parent removes the group.
CREATE OR REPLACE FUNCTION remove_member(p_group text, p_entity text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM take_group(p_group);
    DELETE FROM groups WHERE (group_id, parent_id) = (p_group, p_entity);
    DELETE FROM group_members WHERE (group_id, entity_id) = (p_group, p_entity);
END $$;

GRANT EXECUTE ON FUNCTION own_groups TO finance_reader;
GRANT EXECUTE ON FUNCTION take_group, remove_member TO finance_service;
