//! `seckill token`: signs tokens with the shared secret.

use std::{
    io::{BufWriter, Write},
    time::Duration,
};

use jiff::SignedDuration;
use seckill_api::{STORE_SCOPE, Signer, TokenSettings};
use seckill_domain::UserId;
use seckill_terminal::{Verdict, spelling};

const SCOPES: [&str; 5] =
    ["seckill:admin", "seckill:support", "seckill:pay", "seckill:redeem", "seckill:delegate"];

#[derive(Debug, clap::Args)]
#[group(id = "token")]
pub struct Args {
    /// Print one token for this user
    #[arg(long, required_unless_present = "count", conflicts_with = "count")]
    user: Option<UserId>,
    /// A scope to grant: seckill:admin, seckill:support, seckill:pay, seckill:redeem,
    /// seckill:store:ID, seckill:delegate, or one of your own such as club:gold. Repeat it for more
    #[arg(long)]
    scope: Vec<String>,
    /// Print the CSV columns user_id and token for the buyers buyer-1 to buyer-N
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// How long the tokens last, such as 90s, 15m or 24h
    #[arg(long, default_value = "24h", value_name = "TIME", value_parser = lifetime)]
    valid_for: Duration,
    #[command(flatten)]
    tokens: TokenSettings,
}

pub fn lifetime(text: &str) -> Result<Duration, jiff::Error> {
    text.parse::<SignedDuration>()?.try_into()
}

/// A shop has scopes of its own for its members, so an unknown scope is not wrong in itself.
fn looks_mistyped(scope: &str) -> bool {
    let lower = scope.to_lowercase();
    let resembles = |known: &&str| {
        known.strip_prefix("seckill:") == Some(&lower) || spelling::is_near(&lower, known)
    };
    let is_ours = SCOPES.contains(&scope) || scope.starts_with(STORE_SCOPE);
    !is_ours && (lower.contains("seckill:") || SCOPES.iter().any(resembles))
}

pub fn warn_of_slips(scopes: &str, tokens: &TokenSettings) {
    let prefix = tokens.jwt_scope_prefix.as_deref().unwrap_or_default();
    for name in scopes.split_whitespace() {
        if looks_mistyped(name.strip_prefix(prefix).unwrap_or(name)) {
            eprintln!(
                "warning: the scope {name:?} grants nothing here; see `seckill token --help`"
            );
        }
    }
}

pub fn run(args: &Args) -> anyhow::Result<Verdict> {
    let signer = Signer::new(&args.tokens)?;
    let scope = (!args.scope.is_empty()).then(|| args.scope.join(" "));
    warn_of_slips(scope.as_deref().unwrap_or_default(), &args.tokens);
    let sign = |user: &UserId| signer.sign(user, scope.as_deref(), args.valid_for);
    let mut out = BufWriter::new(std::io::stdout().lock());
    if let Some(user) = &args.user {
        writeln!(out, "{}", sign(user))?;
    }
    if let Some(count) = args.count {
        // Neither column can hold a character that CSV would have to quote.
        writeln!(out, "user_id,token")?;
        for number in 1..=count {
            let user = format!("buyer-{number}").parse()?;
            writeln!(out, "{user},{}", sign(&user))?;
        }
    }
    out.flush()?;
    Ok(Verdict::Good)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_scope_that_resembles_one_of_ours_is_suspect() {
        for scope in SCOPES.into_iter().chain(["seckill:store:bund", "club:admin", "openid"]) {
            assert!(!looks_mistyped(scope), "{scope}");
        }
        let slips = ["admin", "Seckill:Admin", "seckill:refund", "sekill:pay", "seckill.support"];
        for scope in slips.into_iter().chain(["club:gold,seckill:admin"]) {
            assert!(looks_mistyped(scope), "{scope}");
        }
    }
}
