<?php

/**
 * A webhook receiver that keeps the latest status of each order, and logs each change.
 *
 * WEBHOOK_SECRET_FILE=webhook.secret ORDERS_DB=orders.sqlite php -S 127.0.0.1:8000 receiver.php
 */

declare(strict_types=1);

$isSigned = static function (string $body, string $id, string $timestamp, string $signatures): bool {
    $secret = trim((string) file_get_contents((string) getenv('WEBHOOK_SECRET_FILE')));
    $key = base64_decode(substr($secret, strlen('whsec_')), true);
    // An old request may be one that someone has recorded.
    if (!$key || abs(time() - (int) $timestamp) > 300) {
        return false;
    }
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', "$id.$timestamp.$body", $key, true));
    // During a rotation there is one for each secret.
    foreach (explode(' ', $signatures) as $signature) {
        if (hash_equals($expected, $signature)) {
            return true;
        }
    }
    return false;
};

$save = static function (string $id, int $version, string $status): void {
    $db = new PDO('sqlite:' . getenv('ORDERS_DB'));
    $db->exec('CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, version INTEGER, status TEXT)');
    // A repeat, and an event that a later one has overtaken, change no row.
    $statement = $db->prepare(
        'INSERT INTO orders VALUES (?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET version = excluded.version, status = excluded.status
         WHERE excluded.version > orders.version'
    );
    $statement->execute([$id, $version, $status]);
    if ($statement->rowCount() > 0) {
        error_log("order $id is $status");
    }
};

// Until the event is stored, any error must lead to a retry.
http_response_code(500);
// The signature is of these very bytes, so verify them before anything parses them.
$body = (string) file_get_contents('php://input');
$header = static fn (string $name): string => (string) ($_SERVER["HTTP_WEBHOOK_$name"] ?? '');
if (!$isSigned($body, $header('ID'), $header('TIMESTAMP'), $header('SIGNATURE'))) {
    http_response_code(401);
    exit;
}
['type' => $type, 'data' => $data] = json_decode($body, true, flags: JSON_THROW_ON_ERROR);
if (str_starts_with($type, 'seckill.order.')) {
    $save($data['id'], $data['version'], $data['status']);
}
// A type that this does not know is accepted too.
http_response_code(204);
