-- A hash of the line, in each scheme, of these accounts and of those that earlier years used, which comparatives show.
-- Null when none of them has one.
CREATE OR REPLACE FUNCTION mappings_digest(p_entity entities, p_period integer, p_accounts text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF p_accounts = '{}' OR NOT EXISTS (SELECT FROM account_mappings WHERE chart = p_entity.chart) THEN
        RETURN NULL;
    END IF;
    RETURN (
        WITH RECURSIVE used (code) AS (
            SELECT unnest(p_accounts)
            UNION
            SELECT jsonb_array_elements_text(basis -> 'accounts') FROM seals
            WHERE entity_id = p_entity.entity_id AND period < p_period AND period % 100 = p_entity.year_end_month
        ), lineage (code, account, height) AS (
            SELECT code, code, 0 FROM used
            UNION ALL
            SELECT l.code, a.parent, height + 1
            FROM lineage l JOIN chart_of_accounts a ON (a.chart, a.code) = (p_entity.chart, l.account)
            WHERE a.parent IS NOT NULL AND height < 20
        )
        SELECT encode(sha256(convert_to(jsonb_agg(
            jsonb_build_array(scheme, code, line) ORDER BY scheme COLLATE "C", code COLLATE "C")::text, 'UTF8')), 'hex')
        FROM (
            SELECT DISTINCT ON (scheme, code) scheme, code, line
            FROM lineage JOIN account_mappings USING (account) WHERE chart = p_entity.chart
            ORDER BY scheme, code, height
        ) AS nearest
    );
END $$;

-- The inputs that a month's generated vouchers and its seal follow from, by name. A frozen month's transactions
-- never change and vouchers are numbered in order, so no line has to be read.
-- Seals keep these values: a released input keeps its meaning, and a new rule gets a new name.
-- Whatever is read here must also move seal_inputs.
CREATE OR REPLACE FUNCTION month_basis(p_entity text, p_period integer, p_accounts text[], p_currencies text[])
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'frozen_at', extract(epoch FROM p.frozen_at)::text,
            'previous', (SELECT seal_hash FROM seals s
                         WHERE s.entity_id = p_entity AND s.period = period_of(first_day(p_period) - 1)
                         ORDER BY revision DESC LIMIT 1),
            'last_voucher', (SELECT max(voucher_no) FROM journal_vouchers v
                             WHERE v.entity_id = p_entity AND v.period = p_period),
            'chart_version', (SELECT version FROM charts c WHERE c.chart = e.chart),
            'accounts', p_accounts,
            'attributes', (
                SELECT encode(sha256(convert_to(jsonb_agg(
                    jsonb_build_array(code, type, monetary, by_party, roles, a.currency) ORDER BY code COLLATE "C"
                )::text, 'UTF8')), 'hex')
                FROM chart_of_accounts a
                WHERE a.chart = e.chart AND code IN (SELECT unnest(p_accounts))),
            'mappings', mappings_digest(e, p_period, p_accounts),
            'schedules', (SELECT encode(sha256(convert_to(string_agg(s::text, '' ORDER BY s.name COLLATE "C"), 'UTF8')), 'hex')
                          FROM schedules_of(p_entity, p_period) AS s),
            'rates', (
                SELECT coalesce(jsonb_object_agg(held, exchange_rate(
                    held, e.currency, 'official', first_day(next_period(p_period)) - 1)::text[]), '{}')
                FROM unnest(p_currencies) AS held),
            'quotes', (
                SELECT coalesce(jsonb_object_agg(held, closing_quote(held, e.currency, first_day(next_period(p_period)) - 1)), '{}')
                FROM unnest(p_currencies) AS held))
        FROM entities e JOIN accounting_periods p USING (entity_id)
        WHERE e.entity_id = p_entity AND p.period = p_period
    );
END $$;

-- A basis is held to the inputs that it names, so an input that a later release adds makes no seal stale.
-- Another version of the chart matters only if the accounts that were used have changed in it, or their lines have.
CREATE OR REPLACE FUNCTION basis_holds(p_entity text, p_period integer, p_basis jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_same_chart boolean := p_basis ->> 'chart_version' = (
        SELECT version::text FROM entities JOIN charts USING (chart) WHERE entity_id = p_entity);
    inputs jsonb := month_basis(
        p_entity, p_period, ARRAY(SELECT jsonb_array_elements_text(p_basis -> 'accounts') WHERE NOT is_same_chart),
        ARRAY(SELECT jsonb_object_keys(p_basis -> 'rates')));
BEGIN
    RETURN (
        SELECT bool_and(value IS NOT DISTINCT FROM inputs -> key)
        FROM jsonb_each(p_basis - CASE WHEN is_same_chart THEN '{accounts,attributes,mappings}' ELSE '{chart_version}' END::text[]));
END $$;

CREATE OR REPLACE FUNCTION count_input_change() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    INSERT INTO input_changes DEFAULT VALUES;
    RETURN NULL;
END $$;

-- ALWAYS: also for a session that has turned the guards off.
DO $$
DECLARE watched record;
BEGIN
    FOR watched IN VALUES ('fx_rates', 'INSERT OR'), ('chart_of_accounts', 'INSERT OR'), ('account_mappings', 'INSERT OR'),
                          ('schedules', 'INSERT OR'), ('seals', '') LOOP
        EXECUTE format('CREATE OR REPLACE TRIGGER count_input_change AFTER %s UPDATE OR DELETE OR TRUNCATE ON %I '
                       'FOR EACH STATEMENT EXECUTE FUNCTION count_input_change()', watched.column2, watched.column1);
        EXECUTE format('ALTER TABLE %I ENABLE ALWAYS TRIGGER count_input_change', watched.column1);
    END LOOP;
    INSERT INTO input_changes DEFAULT VALUES;  -- the functions themselves have changed
END $$;

-- A hash that changes with anything that the bases of an entity's months up to one are worked out from.
CREATE OR REPLACE FUNCTION seal_inputs(p_entity text, p_through integer) RETURNS text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT encode(sha256(convert_to(ROW(
            (SELECT count(*) FROM input_changes), chart, c.version, e.currency, e.year_end_month,
            ARRAY(SELECT ROW(
                      p.period, p.status, extract(epoch FROM p.frozen_at),
                      (SELECT seal_hash FROM seals s WHERE s.entity_id = p_entity AND s.period = p.period
                       ORDER BY revision DESC LIMIT 1),
                      (SELECT max(voucher_no) FROM journal_vouchers v WHERE v.entity_id = p_entity AND v.period = p.period))
                  FROM accounting_periods p WHERE p.entity_id = p_entity AND p.period <= p_through ORDER BY p.period)
        )::text, 'UTF8')), 'hex')
        FROM entities e LEFT JOIN charts c USING (chart) WHERE e.entity_id = p_entity
    );
END $$;

-- An entity's months up to one, with each one's latest seal. A seal is current while its basis and
-- that of every month before it hold. Bases that were confirmed are not worked out again until an input changes.
CREATE OR REPLACE FUNCTION month_states(p_entity text, p_through integer)
RETURNS TABLE (
    period integer, status text, cutoff_at timestamptz, revision integer, seal_hash text, is_current boolean,
    is_archived boolean
) LANGUAGE plpgsql STABLE AS $$
DECLARE confirmed integer :=
    (SELECT CASE inputs WHEN seal_inputs(p_entity, through) THEN through END FROM confirmed_seals WHERE entity_id = p_entity);
BEGIN
    RETURN QUERY
    SELECT p.period, p.status, p.cutoff_at, s.revision, s.seal_hash,
           bool_and(CASE WHEN p.status = 'CLOSED' OR p.period <= confirmed THEN true
                         WHEN s.basis IS NULL THEN false
                         ELSE basis_holds(p_entity, p.period, s.basis) END) OVER (ORDER BY p.period),
           a.seal_hash IS NOT NULL
    FROM accounting_periods p
    LEFT JOIN LATERAL (
        SELECT * FROM seals l WHERE l.entity_id = p.entity_id AND l.period = p.period ORDER BY l.revision DESC LIMIT 1
    ) s ON true
    LEFT JOIN archives a ON a.seal_hash = s.seal_hash
    WHERE p.entity_id = p_entity AND p.period <= p_through
    ORDER BY p.period;
END $$;

-- One statement, so that the inputs are those under which the seals were found current.
CREATE OR REPLACE FUNCTION confirm_seals(p_entity text, p_through integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO confirmed_seals
    SELECT p_entity, max(period), seal_inputs(p_entity, max(period))
    FROM month_states(p_entity, p_through) WHERE is_current HAVING count(*) > 0
    ON CONFLICT (entity_id) DO UPDATE SET through = excluded.through, inputs = excluded.inputs;
END $$;

-- False when the month's inputs changed while the seal was being computed, or another close has sealed them.
CREATE OR REPLACE FUNCTION record_seal(p_entity text, p_period integer, p_revision integer, p_hash text, p_basis jsonb)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM lock_entity(p_entity);
    PERFORM supersede_stale_vouchers(p_entity);
    IF NOT basis_holds(p_entity, p_period, p_basis) OR close_obstacle(p_entity, p_period) IS NOT NULL
        OR EXISTS (SELECT FROM month_states(p_entity, p_period) WHERE period = p_period AND is_current)
        OR p_revision <> 1 + (SELECT count(*) FROM seals WHERE entity_id = p_entity AND period = p_period) THEN
        RETURN false;
    END IF;
    INSERT INTO seals (entity_id, period, revision, seal_hash, basis)
    VALUES (p_entity, p_period, p_revision, p_hash, p_basis);
    PERFORM confirm_seals(p_entity, p_period);
    RETURN true;
END $$;

GRANT EXECUTE ON FUNCTION mappings_digest, month_basis, basis_holds, seal_inputs, month_states TO finance_reader;
GRANT EXECUTE ON FUNCTION record_seal TO finance_service;
