//! What `seckill dev` prints once it is ready: the first requests to try.

use std::{path::Path, time::Duration};

use seckill_api::Signer;

use super::env_file::load_line;
use crate::{output::say, roles::Running};

pub fn print(running: &Running, url: &str, signer: &Signer, env_file: &Path) -> anyhow::Result<()> {
    let month = Duration::from_secs(30 * 86_400);
    let admin = signer.sign(&"shop".parse()?, Some("seckill:admin"), month);
    let buyer = signer.sign(&"alice".parse()?, None, month);
    let (ops, load) = (running.ops_address, load_line(env_file));
    say!(
        r#"
seckill is ready at {url}. The reference is at {url}/docs and the metrics at http://{ops}/metrics.
Ctrl-C stops everything. Paste these into another terminal to put a voucher on sale, buy it and list your orders:

curl -sS -w '\n' {url}/v1/vouchers -H 'Authorization: Bearer {admin}' -H 'Content-Type: application/json' -d '{{"id": "coffee", "name": "A cup of coffee", "total": 100}}'
curl -sS -w '\n' -X POST {url}/v1/vouchers/coffee/orders -H 'Authorization: Bearer {buyer}' -H 'Prefer: wait=10'
curl -sS -w '\n' {url}/v1/orders -H 'Authorization: Bearer {buyer}'

For `seckill import`, `status`, `token`, `audit` and the other tools, load the settings. Each start has new ports and a new secret:

{load}
"#
    )?;
    Ok(())
}
