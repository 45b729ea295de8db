//! `seckill draw verify`: recomputes a draw from its public record. It needs no settings and no token.

use std::{io::Read, time::Duration};

use anyhow::{Context, bail};
use seckill_domain::line::{
    drand::{BadSignature, Chain, Round},
    draw::Record,
};
use seckill_terminal::{
    UsageError, Verdict,
    output::{count, printable, say},
};

const MAX_RECORD_BYTES: usize = 64 * 1024;
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Recompute a draw from its public record. It exits with 1 if the record is false
    #[command(
        after_help = "Example:\n  seckill draw verify https://shop.example/v1/vouchers/coffee/draw --ticket 42"
    )]
    Verify(Args),
}

#[derive(Debug, clap::Args)]
#[group(id = "verify")]
pub struct Args {
    /// The address of the record, which ends in /v1/vouchers/ID/draw, or a file that holds it
    #[arg(value_name = "URL_OR_FILE")]
    record: String,
    /// Print the rank of this ticket
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    ticket: Option<i64>,
    /// The commitment that came with your entry, to compare with the record's
    #[arg(long, value_name = "HEX", value_parser = commitment)]
    commitment: Option<String>,
    /// How many tickets to print, from the first rank on
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Trust this drand chain in place of quicknet: the JSON that a relay gives at /CHAIN_HASH/info.
    /// Whoever has the key of a chain knows all its rounds, so do not take one from the shop
    #[arg(long, value_name = "JSON")]
    drand_chain: Option<Chain>,
}

fn commitment(text: &str) -> Result<String, &'static str> {
    let hex = text.trim().trim_matches('"').to_lowercase();
    let is_valid = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_valid { Ok(hex) } else { Err("a commitment is 64 hex digits") }
}

pub async fn run(Command::Verify(args): &Command) -> anyhow::Result<Verdict> {
    let record = load(&args.record).await?;
    if args.commitment.as_ref().is_some_and(|kept| *kept != record.commitment) {
        return is_false("its commitment is not the one that you kept");
    }
    if let Some(ticket) = args.ticket.filter(|ticket| *ticket > record.tickets) {
        return is_false(&format!(
            "it has {} tickets, which leaves out ticket {ticket}. Check that this is the number on your entry",
            count(record.tickets)
        ));
    }
    let (secret, seed) = match record.revealed() {
        Ok(Some(revealed)) => revealed,
        Ok(None) => {
            bail!("the draw has not been made yet; it has {} tickets so far", count(record.tickets))
        }
        Err(cause) => return is_false(cause),
    };
    let foresight = match foresight(&record, seed, args.drand_chain.unwrap_or_default()) {
        Ok(foresight) => foresight,
        Err(cause) => return is_false(&cause),
    };

    let order = secret.rank(seed, record.tickets as i32);
    say!("The secret matches the commitment {}.", record.commitment)?;
    say!("The draw has {} tickets.", count(record.tickets))?;
    for (rank, ticket) in (1..).zip(&order).take(args.top) {
        say!("  rank {rank}: ticket {ticket}")?;
    }
    let own = |ticket: &&i32| Some(i64::from(**ticket)) == args.ticket;
    if let Some((rank, ticket)) = (1..).zip(&order).find(|(_, ticket)| own(ticket)) {
        say!("Ticket {ticket} has rank {rank}.")?;
    }
    say!("\n{}", claims(&foresight, args.commitment.is_some()))?;
    Ok(Verdict::Good)
}

fn is_false(cause: &str) -> anyhow::Result<Verdict> {
    say!("The record is FALSE: {cause}.")?;
    Ok(Verdict::Bad)
}

/// Says whether the shop could know the order. The error is what is false about a seed from drand.
fn foresight(record: &Record, seed: &str, chain: Chain) -> Result<String, String> {
    let Some(source) = record.seed_source.as_deref().filter(|_| !seed.is_empty()) else {
        return Ok(
            "The draw has no seed, so the shop could know the order and place entries of its own."
                .into(),
        );
    };
    let Some(round) = Round::named_by(source) else {
        return Ok(format!(
            "The seed is \"{}\", and its source is \"{}\". The shop could not know the order, provided that \
             the two agree and that someone noted the count of tickets before the seed existed. This command \
             checks neither.",
            printable(seed),
            printable(source)
        ));
    };
    let name = if chain == Chain::default() { "quicknet" } else { "the chain that you gave" };
    let signature = record.signature.as_deref().unwrap_or_default();
    let signed = chain.verify(round, signature).map_err(|bad| match bad {
        BadSignature::OtherChain => format!(
            "its round is not of {name}, but of the drand chain {}, whose rounds the shop may know \
             beforehand. If you trust that chain, give it with --drand-chain",
            round.chain_hash()
        ),
        bad => bad.to_string(),
    })?;
    let due_at = chain.due_at(round).filter(|_| signed.seed() == seed);
    let due_at = due_at.ok_or("its seed is not the SHA-256 of its signature")?;
    Ok(format!(
        "The seed comes from drand: the signature is that of round {} of {name}, which is the committed \
         round. Nobody could know it before {due_at}. So the shop could not know the order, provided that \
         entries closed before then and that someone noted the count of tickets in between.",
        round.number
    ))
}

/// Explains what the check has proved, and what it has not.
fn claims(foresight: &str, has_commitment: bool) -> String {
    let fixed = match has_commitment {
        true => {
            "The commitment is the one that you kept, so the order of the tickets was fixed beforehand."
        }
        false => {
            "This shows that the order was fixed beforehand only if the commitment is the one that came \
                  with your entry. Give that one with --commitment."
        }
    };
    let winners = "It proves the order and not the winners: the shop can still block users, grant units \
                   or change the total.";
    [fixed, foresight, winners].join("\n")
}

async fn load(place: &str) -> anyhow::Result<Record> {
    let shown = printable(place);
    let mut bytes = Vec::new();
    if place.starts_with("http://") || place.starts_with("https://") {
        let client = reqwest::Client::builder().timeout(TIMEOUT).build()?;
        let fetch = async {
            let mut response = client.get(place).send().await?.error_for_status()?;
            while let Some(chunk) =
                response.chunk().await?.filter(|_| bytes.len() <= MAX_RECORD_BYTES)
            {
                bytes.extend(chunk);
            }
            Ok(())
        };
        fetch
            .await
            .map_err(reqwest::Error::without_url)
            .with_context(|| format!("cannot fetch {shown}"))?;
    } else {
        std::fs::File::open(place)
            .and_then(|file| file.take(MAX_RECORD_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| UsageError(format!("cannot read {shown}: {error}")))?;
    }
    if bytes.len() > MAX_RECORD_BYTES {
        bail!(UsageError(format!("{shown} is larger than 64 KiB, so it is not a draw's record")));
    }
    // `decode` obeys a byte order mark, so it also reads the UTF-16 that Windows tools write.
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
        let cause = printable(&error.to_string());
        UsageError(format!("{shown} is not the record from /v1/vouchers/ID/draw: {cause}")).into()
    })
}
