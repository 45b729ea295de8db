//! Reads all that is stored about one user.

use seckill_domain::{Order, UserId, journal, published};
use seckill_schema::queries;

use crate::{
    Block, Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, TxSettings},
    },
};

#[derive(Debug)]
pub struct UserRecord {
    pub orders: Vec<Order>,
    pub entries: Vec<published::Entry>,
    /// The entries of those orders.
    pub journal: Vec<journal::Entry>,
    pub block: Option<Block>,
}

impl Ledger {
    /// It has up to `most` orders and as many entries of lines. Each list has the oldest first.
    pub async fn user_record(&self, user: &UserId, most: usize) -> Result<UserRecord, Error> {
        let params: Params = &[&user.as_str(), &(most as i64)];
        let orders = self.read_to_tell(TxSettings::QUICK, queries::USER_ORDERS, params).await?;
        let orders: Vec<Order> = rows::each(&orders, rows::order)?;
        let ids = column(&orders, |order| order.id.0);
        let booked =
            self.read_to_tell(TxSettings::QUICK, queries::JOURNAL_OF_ORDERS, &[&ids]).await?;
        let booked: Vec<_> = rows::each(&booked, super::journal::unless_note)?;
        let mut journal: Vec<journal::Entry> = booked.into_iter().flatten().collect();
        journal.sort_by_key(|entry| entry.at);

        let lines = self.read(TxSettings::QUICK, queries::USER_LINES, params).await?;
        let lines: Vec<_> =
            rows::each(&lines, |row| Ok((rows::id(row, "voucher_id")?, user.clone())))?;
        let mut entries = self.entries(&lines).await?;
        entries.sort_by_key(|entry| entry.created_at);
        Ok(UserRecord { orders, entries, journal, block: self.block_on(user).await? })
    }
}
