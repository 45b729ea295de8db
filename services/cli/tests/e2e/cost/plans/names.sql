-- The id of the nth voucher, buyer and order, and of ten in a row. They are about as long as real ones.
CREATE FUNCTION voucher(n integer) RETURNS text IMMUTABLE RETURN 'sale-' || lpad(n::text, 31, '0');
CREATE FUNCTION buyer(n integer) RETURNS text IMMUTABLE RETURN 'user-' || lpad(n::text, 31, '0');
CREATE FUNCTION order_id(n integer) RETURNS uuid IMMUTABLE RETURN lpad(to_hex(n), 32, '0')::uuid;

CREATE FUNCTION numbers(first integer) RETURNS integer[] RETURN ARRAY(SELECT generate_series(first, first + 9));
CREATE FUNCTION vouchers(first integer) RETURNS text[] RETURN ARRAY(SELECT voucher(unnest(numbers(first))));
CREATE FUNCTION buyers(first integer) RETURNS text[] RETURN ARRAY(SELECT buyer(unnest(numbers(first))));
CREATE FUNCTION order_ids(first integer) RETURNS uuid[] RETURN ARRAY(SELECT order_id(unnest(numbers(first))));

CREATE FUNCTION ten(value anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT array_fill(value, ARRAY[10])';
