//! Codes, and their redemption under the order's lock.

use seckill_domain::{
    EventKind, Order, OrderId, TraceContext,
    redemption::{self, Code, Outcome, Redemption, Request, Standing},
};
use seckill_schema::queries;
use tokio_postgres::Row;

use crate::{
    Error, Ledger,
    orders::change::{self, Move},
    postgres::{
        rows,
        tx::{Params, Tx, TxSettings, in_order},
    },
    sale::{self, locks},
};

impl Ledger {
    /// The code of an order that may have one. It is made when it is first asked for.
    pub async fn code(&self, order: OrderId) -> Result<Code, Error> {
        let mut found = self
            .read_to_tell(TxSettings::QUICK, queries::REDEMPTION_CODE_OF_ORDER, &[&order.0])
            .await?;
        if found.is_empty() {
            found = self
                .write(queries::REDEMPTION_MAKE_CODE, &[&order.0, &Code::generate().expose()])
                .await?;
        }
        Code::read(rows::get(rows::only(&found)?, "code")?)
            .ok_or(Error::Inconsistent("a stored code is malformed"))
    }

    pub async fn order_of_code(&self, code: &Code) -> Result<Option<OrderId>, Error> {
        let found = self
            .read(TxSettings::QUICK, queries::REDEMPTION_ORDER_OF_CODE, &[&code.expose()])
            .await?;
        found.first().map(|row| rows::order_id(row, "order_id")).transpose()
    }

    /// Returns the order as it was before, and the outcome. A dry run stores nothing.
    pub async fn redeem(
        &self,
        order: OrderId,
        request: &Request,
        dry_run: bool,
        trace: TraceContext,
    ) -> Result<(Order, Outcome), Error> {
        let (tx, standing) = locks::patiently(|| async {
            let tx = self.begin(TxSettings::QUICK).await?;
            lock_and_read(&tx, order, &request.reference).await.map(|standing| (tx, standing))
        })
        .await?;
        let before = standing.order.clone();
        let outcome = redemption::redeem(standing, request);
        if let (Outcome::Redeemed(Redemption { reference, quantity, order }), false) =
            (&outcome, dry_run)
        {
            let mut change = Move::new(EventKind::OrderRedeemed, &before, order.clone());
            change.entry = change.entry.noting("reference", reference);
            let params: Params = &[
                &order.id.0,
                reference,
                &order.voucher_id.as_str(),
                quantity,
                &order.updated_at,
                &order.version,
                &order.redeemed,
            ];
            let moves = [change];
            tokio::try_join!(
                tx.execute(queries::REDEMPTION_INSERT, params),
                change::save(&tx, order),
                self.record_moves(&tx, &moves, &trace)
            )?;
        }
        // A refusal commits too. It depends on the row that was read, and the commit is the barrier
        // that makes sure that the standby has that row.
        tx.commit().await?;
        Ok((before, outcome))
    }
}

async fn lock_and_read(tx: &Tx, id: OrderId, reference: &str) -> Result<Standing, Error> {
    let keep_out = tx.execute(queries::HALT_KEEP_OUT, &[]);
    let (_, (order, now)) = in_order(keep_out, change::lock_order(tx, id)).await?;
    let (ids, params): (_, Params) = ([order.voucher_id.as_str()], &[&id.0]);
    let (earlier, mut vouchers) =
        tokio::try_join!(tx.query(queries::REDEMPTION_OF_ORDER, params), sale::by_ids(tx, &ids))?;
    let voucher = vouchers.remove(&order.voucher_id);
    let voucher = voucher.ok_or(Error::Inconsistent("an order has no voucher"))?;
    locks::require_checked(tx, &voucher)?;
    // A reference is its till's own, so another till's is no repeat.
    let till = tx.actor.as_ref().map(|actor| actor.user().as_str());
    let earlier: Vec<(Redemption, bool)> = rows::each(&earlier, |row| {
        Ok((stored(row, &order)?, rows::get::<Option<&str>>(row, "till")? == till))
    })?;
    Ok(Standing {
        last_redeemed_at: earlier.iter().map(|(it, _)| it.order.updated_at).max(),
        same_reference: (earlier.into_iter())
            .find_map(|(it, is_own)| (is_own && it.reference == reference).then_some(it)),
        redeem_until: voucher.terms.redeem_until,
        are_tills_halted: voucher.shop.halts_tills,
        order,
        now,
    })
}

fn stored(row: &Row, order: &Order) -> Result<Redemption, Error> {
    let (version, redeemed) = (rows::get(row, "order_version")?, rows::get(row, "order_redeemed")?);
    Ok(Redemption {
        reference: rows::get(row, "reference")?,
        quantity: rows::get(row, "quantity")?,
        order: order.as_redeemed(version, redeemed, rows::get(row, "redeemed_at")?),
    })
}
