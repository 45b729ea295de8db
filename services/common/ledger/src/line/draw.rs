//! A voucher's draw: its secret, its public record, and whether it is due. `drawing` makes it.

use std::time::Duration;

use jiff::Timestamp;
use seckill_domain::{
    Terms, Voucher, VoucherId,
    line::{
        DrawStage, LineKind,
        drand::Round,
        draw::{Record, Secret},
    },
};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{
        rows,
        tx::{Params, Tx, TxSettings},
    },
    sale,
};

/// How long the process that sealed a draw has to finish it, before a reconciler steps in.
const HEAD_START: Duration = Duration::from_secs(3);

/// A draw that a reconciler can work on.
#[derive(Debug)]
pub struct DueDraw {
    pub voucher: VoucherId,
    pub seed_source: Option<String>,
    pub tickets: i64,
}

/// Creates, renews or deletes a voucher's draw to match its new terms. The shop may have published
/// the commitment, so the secret changes only if the kind of line or the seed source changed, or if
/// the draw is opened again.
pub(crate) async fn follow_terms(
    tx: &Tx,
    before: &Terms,
    voucher: &mut Voucher,
) -> Result<(), Error> {
    let (id, terms, line) = (voucher.id.as_str(), &voucher.terms, &mut voucher.line);
    let is_reopened = line.stage != DrawStage::Open
        && !line.ever_had_entries()
        && terms.starts_at.is_some_and(|start| voucher.server_time < start);
    if (before.line, &before.seed_source) == (terms.line, &terms.seed_source) && !is_reopened {
        return Ok(());
    }
    line.stage = DrawStage::Open;
    if terms.line == LineKind::Draw {
        let secret = Secret::generate();
        let commitment = secret.commitment(terms.seed_source.as_deref());
        tx.execute(queries::DRAWS_PREPARE, &[&id, &secret.reveal(), &commitment]).await?;
    } else {
        tx.execute(queries::DRAWS_DELETE, &[&id]).await?;
    }
    sale::save_lines(tx, &[voucher]).await
}

impl Ledger {
    /// The records of those of the vouchers that have a draw.
    pub async fn draw_records(&self, ids: &[VoucherId]) -> Result<Vec<(VoucherId, Record)>, Error> {
        let ids = rows::column(ids, VoucherId::as_str);
        let found = self.read_to_tell(TxSettings::QUICK, queries::DRAWS_RECORDS, &[&ids]).await?;
        rows::each(&found, |row| {
            let record = Record {
                commitment: rows::get(row, "commitment")?,
                seed_source: rows::get(row, "seed_source")?,
                tickets: rows::get(row, "tickets")?,
                secret: rows::get(row, "secret")?,
                seed: rows::get(row, "seed")?,
                signature: rows::get(row, "signature")?,
                drawn_at: rows::get(row, "drawn_at")?,
            };
            Ok((rows::id(row, "voucher_id")?, record))
        })
    }

    /// Up to `limit` draws for which [`Ledger::draw_all`] has work, given the seeds of `sources`.
    pub async fn draws_due(&self, limit: i64, sources: &[String]) -> Result<Vec<DueDraw>, Error> {
        let params: Params = &[&limit, &HEAD_START.as_secs_f64(), &sources];
        rows::each(&self.read(TxSettings::QUICK, queries::DRAWS_DUE, params).await?, |row| {
            Ok(DueDraw {
                voucher: rows::id(row, "voucher_id")?,
                seed_source: rows::get(row, "seed_source")?,
                tickets: rows::get(row, "tickets")?,
            })
        })
    }

    /// Up to `limit` rounds for which a draw that has started is waiting, each with the present time.
    pub async fn awaited_rounds(&self, limit: i64) -> Result<Vec<(Round, Timestamp)>, Error> {
        let mut rounds = Vec::new();
        for row in self.read(TxSettings::QUICK, queries::DRAWS_AWAITED_ROUNDS, &[&limit]).await? {
            let now = rows::get(&row, "now")?;
            rounds.extend(Round::named_by(rows::get(&row, "seed_source")?).zip(Some(now)));
        }
        Ok(rounds)
    }
}
