//! Makes draws in three steps, of which only the first and the last take the gate's lock. Small draws
//! share the transactions of each step.
//!
//! Sealing fixes the seed and the number of tickets, which decide the result. The second step
//! computes and stores the ranking. The last step publishes it. Any process that finds a sealed
//! draw can safely repeat the last two steps.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use seckill_domain::{
    Event, EventKind, TraceContext, Voucher, VoucherId,
    history::HistoryEntry,
    line::{
        DrawStage,
        drand::SignedRound,
        draw::{self, DrawRefusal, Secret, Seed},
    },
};
use seckill_schema::queries;

use super::PAGE_RANKS;
use crate::{
    Error, Ledger,
    orders::history,
    outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
    sale::{self, locks},
};

const RANKS_AT_ONCE: usize = 50 * PAGE_RANKS as usize;

struct Sealed {
    voucher: Voucher,
    secret: Secret,
    seed: String,
}

/// A draw as it is stored.
struct Stored {
    secret: Secret,
    seed: Option<String>,
    pages: i64,
}

impl Ledger {
    /// Makes one draw with its seed or finishes it, and returns the voucher afterwards. It waits for the
    /// voucher's lock, and is safe to repeat.
    pub async fn draw(
        &self,
        id: &VoucherId,
        seed: &Seed,
        trace: &TraceContext,
    ) -> Result<Result<Voucher, DrawRefusal>, Error> {
        let draws = [(id, Some(seed))];
        match locks::patiently(|| self.seal(&draws)).await?.remove(0) {
            Err(refusal) => Ok(Err(refusal)),
            Ok(Sealed { voucher, .. }) if !voucher.awaits_draw() => Ok(Ok(voucher)),
            Ok(sealed) => {
                self.finish(&[sealed], trace).await?.pop().map(Ok).ok_or(Error::Unreplicated)
            }
        }
    }

    /// Makes or finishes those of the draws that can be, and returns their vouchers afterwards. All their
    /// rankings are in memory at once. It fails as [`Ledger::admit`] does.
    pub async fn draw_all(
        &self,
        draws: &[(&VoucherId, Option<&Seed>)],
        trace: &TraceContext,
    ) -> Result<Vec<Voucher>, Error> {
        // A refusal means that the voucher was edited meanwhile, or that its sale has ended without a seed.
        let sealed = locks::without_waiting(|| self.seal(draws)).await?.into_iter().flatten();
        self.finish(&Vec::from_iter(sealed.filter(|it| it.voucher.awaits_draw())), trace).await
    }

    async fn finish(&self, sealed: &[Sealed], trace: &TraceContext) -> Result<Vec<Voucher>, Error> {
        if sealed.is_empty() {
            return Ok(Vec::new());
        }
        self.store_rankings(sealed).await?;
        locks::patiently(|| self.publish(sealed, trace)).await
    }

    /// Gives an outcome for each draw, in their order.
    async fn seal(
        &self,
        draws: &[(&VoucherId, Option<&Seed>)],
    ) -> Result<Vec<Result<Sealed, DrawRefusal>>, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let ids = sale::distinct(draws.iter().map(|draw| draw.0));
        let (mut vouchers, stored) = self.lock_gates(&tx, &ids, read_stored(&tx, &ids)).await?;
        let (mut outcomes, mut refused, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for &(id, given) in draws {
            let Some(mut voucher) = vouchers.remove(id) else {
                outcomes.push(Err(DrawRefusal::NotFound));
                continue;
            };
            let parts = stored.get(id).ok_or(DrawRefusal::NoDraw).and_then(|stored| {
                let seed = draw::seed_for(&voucher, stored.seed.as_deref(), given)?;
                Ok((stored.secret.clone(), seed.to_owned()))
            });
            if parts.is_err() {
                refused.push(voucher.clone());
            }
            outcomes.push(parts.map(|(secret, seed)| {
                if voucher.line.stage == DrawStage::Open {
                    voucher.line.stage = DrawStage::Sealed;
                    voucher.counters.version += 1;
                    let signature = given.and_then(Seed::signed_round).map(SignedRound::signature);
                    new.push((voucher.clone(), seed.clone(), signature));
                }
                Sealed { voucher, secret, seed }
            }));
        }
        // A draw that waits for its seed is no longer due once its sale has ended.
        let refused = Vec::from_iter(&refused);
        tokio::try_join!(sale::save_lines(&tx, &refused), store_seals(&tx, &new))?;
        tx.commit().await?;
        Ok(outcomes)
    }

    async fn store_rankings(&self, sealed: &[Sealed]) -> Result<(), Error> {
        let inputs =
            column(sealed, |it| (it.secret.clone(), it.seed.clone(), it.voucher.line.tickets));
        let ranking = tokio::task::spawn_blocking(move || {
            column(&inputs, |(secret, seed, tickets)| {
                let order = secret.rank(seed, *tickets as i32);
                (draw::ranks_by_ticket(&order), order)
            })
        });
        let rankings = ranking.await.map_err(|_| Error::Inconsistent("a draw cannot be ranked"))?;
        let longest = rankings.iter().map(|(_, order)| order.len()).max().unwrap_or(0);
        for first in (0..longest).step_by(RANKS_AT_ONCE) {
            let tx = self.begin(TxSettings::QUICK).await?;
            let mut parts = Vec::new();
            for (draw, (ranks, order)) in sealed.iter().zip(&rankings) {
                let part = first..order.len().min(first + RANKS_AT_ONCE);
                if !part.is_empty() {
                    parts.push(add_pages(&tx, draw, first, &order[part.clone()], &ranks[part]));
                }
            }
            try_join_all(parts).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    async fn publish(
        &self,
        sealed: &[Sealed],
        trace: &TraceContext,
    ) -> Result<Vec<Voucher>, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let ids = sale::distinct(sealed.iter().map(|sealed| &sealed.voucher.id));
        let (mut vouchers, stored) = self.lock_gates(&tx, &ids, read_stored(&tx, &ids)).await?;
        let (mut drawn, mut earlier, mut events) = (Vec::new(), Vec::new(), Vec::new());
        for Sealed { voucher: Voucher { id, .. }, secret, seed } in sealed {
            let Some((mut voucher, stored)) = vouchers.remove(id).zip(stored.get(id)) else {
                continue;
            };
            // A fail-over may have lost the seal or some pages. The next try begins where that left off.
            let is_same = (&stored.secret, stored.seed.as_ref()) == (secret, Some(seed));
            if !is_same || stored.pages * PAGE_RANKS < voucher.line.tickets {
                continue;
            }
            if voucher.line.stage != DrawStage::Sealed {
                earlier.push(voucher);
                continue;
            }
            voucher.line.stage = DrawStage::Drawn;
            let kinds =
                [EventKind::Drawn].into_iter().chain(voucher.changed(voucher.counters.available));
            events.extend(kinds.map(|kind| Event::of_voucher(kind, &voucher, trace.clone())));
            drawn.push(voucher);
        }
        let changed = Vec::from_iter(&drawn);
        tokio::try_join!(outbox::append(&tx, &events), sale::save_counters(&tx, &changed))?;
        tx.commit().await?;
        drawn.extend(earlier);
        Ok(drawn)
    }
}

async fn read_stored(tx: &Tx, ids: &[&str]) -> Result<BTreeMap<VoucherId, Stored>, Error> {
    rows::each(&tx.query(queries::DRAWS_SECRETS, &[&ids]).await?, |row| {
        let (secret, seed) = (rows::id(row, "secret")?, rows::get(row, "seed")?);
        Ok((rows::id(row, "voucher_id")?, Stored { secret, seed, pages: rows::get(row, "pages")? }))
    })
}

/// Each voucher comes with its seed, and with the signature that the seed is from, if any.
async fn store_seals(tx: &Tx, seals: &[(Voucher, String, Option<&str>)]) -> Result<(), Error> {
    if seals.is_empty() {
        return Ok(());
    }
    let params: Params = &[
        &column(seals, |(voucher, ..)| voucher.id.as_str()),
        &column(seals, |(_, seed, _)| seed),
        &column(seals, |(.., signature)| signature),
        &column(seals, |(voucher, ..)| voucher.server_time),
    ];
    let vouchers = column(seals, |(voucher, ..)| voucher);
    let entries = column(seals, |(voucher, seed, _)| {
        HistoryEntry::of_voucher(EventKind::Drawn, Some(voucher), voucher).noting("seed", seed)
    });
    let mut histories = Vec::new();
    for (voucher, entry) in vouchers.iter().zip(&entries) {
        histories.push(history::add_to_voucher(tx, voucher, entry));
    }
    tokio::try_join!(
        tx.execute(queries::DRAWS_SEAL, params),
        try_join_all(histories),
        sale::save_counters(tx, &vouchers)
    )
    .map(drop)
}

/// Stores the part of a ranking that begins after the rank `first`.
async fn add_pages(
    tx: &Tx,
    Sealed { voucher, seed, .. }: &Sealed,
    first: usize,
    order: &[i32],
    ranks: &[i32],
) -> Result<(), Error> {
    let page = first as i64 / PAGE_RANKS;
    let params: Params =
        &[&voucher.id.as_str(), &page, &order, &ranks, seed, &voucher.line.tickets];
    tx.execute(queries::DRAWS_ADD_PAGES, params).await.map(drop)
}
