-- Notes that order $1 has refused the payment $2.
INSERT INTO refused_payments (order_id, reference) VALUES ($1, $2) ON CONFLICT DO NOTHING
