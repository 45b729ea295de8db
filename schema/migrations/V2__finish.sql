-- Shuts out the releases before schema version 2. A release names its version in the setting
-- `seckill.version`. Release 0.1 names none, and is known by the settings of its transactions.
-- Anyone else, such as an operator in psql, may write.
CREATE OR REPLACE FUNCTION check_writer() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF coalesce(
        nullif(current_setting('seckill.version', true), '')::integer < 2,
        current_setting('lock_timeout') = '2500ms'
            AND current_setting('idle_in_transaction_session_timeout') IN ('2s', '7s')
            AND current_setting('jit') = 'off'
    ) THEN
        RAISE object_not_in_prerequisite_state
            USING MESSAGE = 'the upgrade to schema version 2 is finished, so this release may not write; upgrade seckill';
    END IF;
    RETURN NULL;
END $$;

-- A buyer may now have several reservations for a voucher, and an order may have moved to
-- `former_orders`. Release 0.1's view stays for those who query it by hand.
CREATE OR REPLACE VIEW order_details AS
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at,
       payment_reference, seq
FROM order_states;

ALTER TABLE reservations DROP CONSTRAINT one_reservation_per_buyer;
