//! Reads entries, one by one or in the line's order. It takes no lock and counts no rows.

use seckill_domain::{UserId, VoucherId, published};
use seckill_schema::queries::{self, Query};

use super::PAGE_RANKS;
use crate::{
    Error, Ledger,
    postgres::{
        barrier::Unproven,
        rows,
        tx::{Params, TxSettings},
    },
    sale,
};

impl Ledger {
    /// Those of the entries that exist.
    pub async fn entries(
        &self,
        keys: &[(VoucherId, UserId)],
    ) -> Result<Vec<published::Entry>, Error> {
        let ids = sale::distinct(keys.iter().map(|key| &key.0));
        let (of, by): (Vec<_>, Vec<_>) =
            keys.iter().map(|(voucher, user)| (voucher.as_str(), user.as_str())).unzip();
        let found = self.shown(&ids, queries::LINE_ENTRIES, &[&of, &by]).await?;
        Ok(found.into_iter().map(|(_, entry)| entry).collect())
    }

    /// Up to `limit` entries after the position `after`, each with its position. `None` if there is
    /// no such voucher.
    ///
    /// Until the draw, entries are listed by ticket number, and their positions are negative. So a
    /// client that began to page before the draw keeps that order after it.
    pub async fn line_page(
        &self,
        id: &VoucherId,
        after: i64,
        limit: usize,
    ) -> Result<Option<Vec<(i64, published::Entry)>>, Error> {
        let Some(voucher) = self.voucher(id).await? else {
            return Ok(None);
        };
        let (line, id, mut page) = (&voucher.line, id.as_str(), Vec::new());
        let (is_by_ticket, mut after) = (voucher.awaits_draw() || after < 0, after.abs());
        while page.len() < limit {
            let missing = (limit - page.len()) as i64;
            let (query, count) = if after >= line.tickets {
                (queries::LINE_PAGE_BY_PLACE, missing)
            } else if is_by_ticket {
                (queries::LINE_PAGE_BY_TICKET, missing.min(line.tickets - after))
            } else {
                let on_page = PAGE_RANKS - after % PAGE_RANKS;
                (queries::LINE_PAGE_BY_RANK, missing.min(line.tickets - after).min(on_page))
            };
            page.extend(self.shown(&[id], query, &[&id, &after, &count]).await?);
            if after >= line.tickets {
                break;
            }
            after += count;
        }
        Ok(Some(page))
    }

    /// Runs a statement for entries of the vouchers `ids`, and gives each with its `position`.
    async fn shown(
        &self,
        ids: &[&str],
        query: Query,
        params: Params<'_>,
    ) -> Result<Vec<(i64, published::Entry)>, Error> {
        let tx = self.begin(TxSettings::SNAPSHOT).await?;
        let of_vouchers: Params = &[&ids];
        let (vouchers, fronts, entries) = tokio::try_join!(
            sale::by_ids(&tx, ids),
            Unproven::read(&tx, queries::LINE_FRONTS, of_vouchers),
            Unproven::read(&tx, query, params)
        )?;
        tx.rollback().await?;
        let fronts = super::fronts(&fronts.prove(self).await?, &vouchers)?;
        rows::each(&entries.prove(self).await?, |row| {
            let entry = rows::entry(row)?;
            let (voucher, front) = (vouchers.get(&entry.voucher_id))
                .zip(fronts.get(&entry.voucher_id))
                .ok_or(Error::Inconsistent("an entry has no voucher"))?;
            Ok((rows::get(row, "position")?, published::Entry::of(entry, voucher, front)))
        })
    }
}
