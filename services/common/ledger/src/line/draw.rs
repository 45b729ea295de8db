//! Makes a draw in three steps, of which only the first and the last take the gate's lock.
//!
//! Sealing fixes the seed and the number of tickets, which decide the result. The second step
//! computes and stores the ranking. The last step publishes it. Any process that finds a sealed
//! draw can safely repeat the last two steps.

use std::time::Duration;

use seckill_domain::{
    Event, EventKind, Terms, TraceContext, Voucher, VoucherId,
    history::HistoryEntry,
    line::{
        DrawStage, LineKind,
        draw::{self, DrawRefusal, Record, Secret},
    },
};
use seckill_schema::queries;

use super::PAGE_RANKS;
use crate::{
    Error, Ledger,
    orders::history,
    outbox,
    postgres::{
        rows,
        tx::{Params, Tx, TxSettings},
    },
    sale::{self, locks},
};

const RANKS_AT_ONCE: usize = 50 * PAGE_RANKS as usize;
/// How long the process that sealed a draw has to finish it, before a reconciler steps in.
const HEAD_START: Duration = Duration::from_secs(3);

struct Sealed {
    voucher: Voucher,
    secret: Secret,
    seed: String,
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
    sale::save_line(tx, voucher).await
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
                drawn_at: rows::get(row, "drawn_at")?,
            };
            Ok((rows::id(row, "voucher_id")?, record))
        })
    }

    /// Up to `limit` vouchers for which [`Ledger::draw`] has work without being given a seed.
    pub async fn draws_due(&self, limit: i64) -> Result<Vec<VoucherId>, Error> {
        let params: Params = &[&limit, &HEAD_START.as_secs_f64()];
        let found = self.read(TxSettings::QUICK, queries::DRAWS_DUE, params).await?;
        rows::each(&found, |row| rows::id(row, "voucher_id"))
    }

    /// Makes the draw or finishes it, and returns the voucher afterwards. It is safe to repeat.
    pub async fn draw(
        &self,
        id: &VoucherId,
        seed: Option<&str>,
        trace: &TraceContext,
    ) -> Result<Result<Voucher, DrawRefusal>, Error> {
        // A caller who brings a seed cares about this one voucher, and so waits for its lock. The
        // reconciler brings none, and has other vouchers to work on.
        let sealed = match seed {
            Some(_) => locks::patiently(|| self.seal(id, seed)).await?,
            None => locks::without_waiting(|| self.seal(id, seed)).await?,
        };
        match sealed {
            Err(refusal) => Ok(Err(refusal)),
            Ok(Sealed { voucher, .. }) if !voucher.awaits_draw() => Ok(Ok(voucher)),
            Ok(sealed) => {
                self.store_ranking(&sealed).await?;
                locks::patiently(|| self.publish(&sealed, trace)).await.map(Ok)
            }
        }
    }

    async fn seal(
        &self,
        id: &VoucherId,
        given: Option<&str>,
    ) -> Result<Result<Sealed, DrawRefusal>, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let Some(mut voucher) = self.lock_gate(&tx, id).await? else {
            return tx.rollback().await.map(|()| Err(DrawRefusal::NotFound));
        };
        let Some((secret, stored)) = read_secret(&tx, id).await? else {
            return tx.rollback().await.map(|()| Err(DrawRefusal::NoDraw));
        };
        let seed = match draw::seed_for(&voucher, stored.as_deref(), given) {
            Ok(seed) => seed.to_owned(),
            Err(refusal) => {
                // A draw that waits for its seed is no longer due once its sale has ended.
                sale::save_line(&tx, &voucher).await?;
                return tx.commit().await.map(|()| Err(refusal));
            }
        };
        if voucher.line.stage == DrawStage::Open {
            voucher.line.stage = DrawStage::Sealed;
            voucher.counters.version += 1;
            let entry = HistoryEntry::of_voucher(EventKind::Drawn, Some(&voucher), &voucher);
            tx.execute(queries::DRAWS_SEAL, &[&id.as_str(), &seed, &voucher.server_time]).await?;
            history::add_to_voucher(&tx, &voucher, &entry.noting("seed", &seed)).await?;
            sale::save_counters(&tx, &[&voucher]).await?;
        }
        tx.commit().await?;
        Ok(Ok(Sealed { voucher, secret, seed }))
    }

    async fn store_ranking(&self, Sealed { voucher, secret, seed }: &Sealed) -> Result<(), Error> {
        let (tickets, inputs) = (voucher.line.tickets, (secret.clone(), seed.clone()));
        let ranking = tokio::task::spawn_blocking(move || {
            let order = inputs.0.rank(&inputs.1, tickets as i32);
            (draw::ranks_by_ticket(&order), order)
        });
        let (ranks, order) =
            ranking.await.map_err(|_| Error::Inconsistent("a draw cannot be ranked"))?;
        let parts = order.chunks(RANKS_AT_ONCE).zip(ranks.chunks(RANKS_AT_ONCE));
        for ((order, ranks), first) in parts.zip((0_i64..).step_by(RANKS_AT_ONCE)) {
            let params: Params =
                &[&voucher.id.as_str(), &(first / PAGE_RANKS), &order, &ranks, seed, &tickets];
            self.write(queries::DRAWS_ADD_PAGES, params).await?;
        }
        Ok(())
    }

    async fn publish(&self, sealed: &Sealed, trace: &TraceContext) -> Result<Voucher, Error> {
        let (tx, id) = (self.begin(TxSettings::LOCKING).await?, &sealed.voucher.id);
        let voucher = self.lock_gate(&tx, id).await?;
        let counted = tx.query(queries::DRAWS_COUNT_PAGES, &[&id.as_str()]).await?;
        let ranked = rows::get::<i64>(rows::only(&counted)?, "pages")? * PAGE_RANKS;
        let is_same =
            read_secret(&tx, id).await? == Some((sealed.secret.clone(), Some(sealed.seed.clone())));
        // A fail-over has lost the seal or some pages. The next try begins where that left off.
        let Some(mut voucher) = voucher.filter(|voucher| is_same && ranked >= voucher.line.tickets)
        else {
            return tx.rollback().await.and(Err(Error::Unreplicated));
        };
        if voucher.line.stage == DrawStage::Sealed {
            voucher.line.stage = DrawStage::Drawn;
            let news = voucher.changed(voucher.counters.available);
            let kinds = [EventKind::Drawn].into_iter().chain(news);
            let events: Vec<_> =
                kinds.map(|kind| Event::of_voucher(kind, &voucher, trace.clone())).collect();
            let changed = [&voucher];
            tokio::try_join!(outbox::append(&tx, &events), sale::save_counters(&tx, &changed))?;
        }
        tx.commit().await?;
        Ok(voucher)
    }
}

/// The secret, and the seed if that is sealed.
async fn read_secret(tx: &Tx, id: &VoucherId) -> Result<Option<(Secret, Option<String>)>, Error> {
    let found = tx.query(queries::DRAWS_SECRET, &[&id.as_str()]).await?;
    found.first().map(|row| Ok((rows::id(row, "secret")?, rows::get(row, "seed")?))).transpose()
}
