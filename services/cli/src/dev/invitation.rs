//! What `seckill dev` prints once it is ready: the way into the console, and the first requests to try.

use std::{net::SocketAddr, path::Path, time::Duration};

use seckill_api::{Signer, TokenSettings};
use seckill_console::Place;

use super::env_file::load_line;
use crate::{output::say, roles::Running};

/// The secret is new at each start, so nothing that is printed here outlasts the run.
const MONTH: Duration = Duration::from_secs(30 * 86_400);

/// Whoever tries the console stands in for the shop's payment service and its cashiers too.
pub fn link(place: &Place, address: SocketAddr, tokens: &TokenSettings) -> anyhow::Result<String> {
    let scopes = "seckill:admin seckill:pay seckill:redeem";
    let token = Signer::new(tokens)?.sign(&"manager".parse()?, Some(scopes), MONTH);
    Ok(seckill_console::link(place, tokens.jwt_secret.as_ref(), address, &token, MONTH)?)
}

pub fn print_for_sample(link: &str, env_file: &Path) -> anyhow::Result<()> {
    let load = load_line(env_file);
    say!(
        "
seckill is ready, and Ctrl-C stops it. For its other commands, load the settings with: {load}

Open the sample campaign in a browser:

{link}
"
    )?;
    Ok(())
}

pub fn print(
    running: &Running,
    url: &str,
    link: &str,
    tokens: &TokenSettings,
    env_file: &Path,
) -> anyhow::Result<()> {
    let signer = Signer::new(tokens)?;
    let admin = signer.sign(&"shop".parse()?, Some("seckill:admin"), MONTH);
    let buyer = signer.sign(&"alice".parse()?, None, MONTH);
    let (ops, load) = (running.ops_address, load_line(env_file));
    say!(
        r#"
seckill is ready at {url}. The reference is at {url}/docs and the metrics at http://{ops}/metrics.
Ctrl-C stops everything. This link opens the console:

{link}

Or paste these into another terminal to put a voucher on sale, buy it and list your orders:

curl -sS -w '\n' {url}/v1/vouchers -H 'Authorization: Bearer {admin}' -H 'Content-Type: application/json' -d '{{"id": "coffee", "name": "A cup of coffee", "total": 100}}'
curl -sS -w '\n' -X POST {url}/v1/vouchers/coffee/orders -H 'Authorization: Bearer {buyer}' -H 'Prefer: wait=10'
curl -sS -w '\n' {url}/v1/orders -H 'Authorization: Bearer {buyer}'

For `seckill import`, `status`, `token`, `audit` and the other tools, load the settings. Each start has new ports and a new secret:

{load}
"#
    )?;
    Ok(())
}
