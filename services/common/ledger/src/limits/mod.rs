//! Reads and stores the limits across vouchers and accounts, in the transaction that gives the orders.
//!
//! A group is locked after the quotas. Only then is a voucher's group certain, and a transaction whose
//! vouchers have no limits need not ask. No transaction locks a quota after a group, so none can deadlock.

mod erasure;

use std::collections::BTreeMap;

use seckill_domain::{
    Buyer, OrderId, UserId, Voucher, VoucherId,
    limits::{Binding, GroupClaim, Limits, Person, PersonHash, PersonKey},
};
use seckill_schema::queries;
use tokio_postgres::Row;

pub(crate) use self::erasure::erase;
use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, in_order},
    },
    sale::locks::Lock,
};

type Vouchers = BTreeMap<VoucherId, Voucher>;

/// Who each buyer is, by what their request says and by what their earlier ones said.
pub(crate) async fn recognise(
    tx: &Tx,
    vouchers: &Vouchers,
    buyers: &[Buyer],
) -> Result<Vec<Person>, Error> {
    if vouchers.values().all(|voucher| voucher.terms.one_per.is_empty()) {
        return Ok(vec![Person::default(); buyers.len()]);
    }
    let wanted = column(buyers, |buyer| (buyer.voucher.as_str(), buyer.user.as_str()));
    let (found, mut persons) =
        tokio::try_join!(tx.query(queries::LIMITS_KEY, &[]), recall(tx, vouchers, &wanted))?;
    let key = PersonKey::new(rows::get(rows::only(&found)?, "key")?);
    for (buyer, person) in buyers.iter().zip(&mut persons) {
        let Some(voucher) = vouchers.get(&buyer.voucher) else { continue };
        let Person { hashes, missing } = key.recognise(voucher, &buyer.identity);
        person.hashes.extend(hashes);
        person.missing = missing;
    }
    Ok(persons)
}

/// Who each user has been for the voucher beside them. That matters only within a group.
pub(crate) async fn recall(
    tx: &Tx,
    vouchers: &Vouchers,
    wanted: &[(&str, &str)],
) -> Result<Vec<Person>, Error> {
    let mut persons = vec![Person::default(); wanted.len()];
    if vouchers.values().any(|it| it.terms.group.is_some() && !it.terms.one_per.is_empty()) {
        let (of, users): (Vec<&str>, Vec<&str>) = wanted.iter().copied().unzip();
        for row in tx.query(queries::LIMITS_PERSONS_OF, &[&of, &users]).await? {
            let person = &mut persons[rows::index(&row)?];
            person.hashes.push(PersonHash(rows::get(&row, "hash")?));
        }
    }
    Ok(persons)
}

impl Ledger {
    /// Locks the groups of the vouchers, whose quota is locked, and reads what is stored about the buyers.
    pub(crate) async fn lock_limits(
        &self,
        tx: &Tx,
        vouchers: &mut Vouchers,
        buyers: &[(&VoucherId, &UserId)],
        persons: &[Person],
    ) -> Result<Limits, Error> {
        let grouped = vouchers.values().filter(|voucher| voucher.terms.group.is_some());
        let grouped: Vec<&str> = grouped.map(|voucher| voucher.id.as_str()).collect();
        let mut hashes: Vec<_> = persons.iter().flat_map(|it| &it.hashes).map(|it| it.0).collect();
        if grouped.is_empty() && hashes.is_empty() {
            return Ok(Limits::default());
        }
        hashes.sort_unstable();
        hashes.dedup();
        let in_groups = buyers.iter().filter_map(|(voucher, user)| {
            Some((vouchers.get(*voucher)?.terms.group.as_ref()?.as_str(), user.as_str()))
        });
        let (groups, users): (Vec<&str>, Vec<&str>) = in_groups.unzip();
        let params: Params = &[&groups, &users, &hashes];
        let read = tx.query(queries::LIMITS_READ, params);
        if grouped.is_empty() {
            return limits(&read.await?);
        }
        // An order elsewhere in the group may have died since the vouchers were read. With the
        // time taken afresh, the order that follows it does not seem to have been made before.
        let reads = in_order(read, tx.query(queries::SERVER_TIME, &[]));
        let (_, (found, time)) = self.lock_and_read(tx, Lock::Group, &grouped, reads).await?;
        let now = rows::get(rows::only(&time)?, "now")?;
        vouchers.values_mut().for_each(|voucher| voucher.server_time = now);
        limits(&found)
    }
}

fn limits(found: &[Row]) -> Result<Limits, Error> {
    let mut limits = Limits::default();
    for row in found {
        let user: UserId = rows::id(row, "user_id")?;
        if let Some(order) = rows::get::<Option<_>>(row, "order_id")?.map(OrderId) {
            let group = rows::id(row, "group_id")?;
            limits.note_claim(GroupClaim { group, user: user.clone(), order });
        }
        if let Some(hash) = rows::get::<Option<_>>(row, "hash")?.map(PersonHash) {
            limits.note_binding(Binding { hash, voucher: rows::id(row, "voucher_id")?, user });
        }
    }
    Ok(limits)
}

pub(crate) async fn store(tx: &Tx, limits: &Limits) -> Result<(), Error> {
    let (claims, bindings) = (&limits.new_claims, &limits.new_bindings);
    let claim = async {
        if claims.is_empty() {
            return Ok(0);
        }
        let params: Params = &[
            &column(claims, |claim| claim.group.as_str()),
            &column(claims, |claim| claim.user.as_str()),
            &column(claims, |claim| claim.order.0),
        ];
        tx.execute(queries::LIMITS_CLAIM, params).await
    };
    let bind = async {
        if bindings.is_empty() {
            return Ok(0);
        }
        let params: Params = &[
            &column(bindings, |binding| binding.hash.0),
            &column(bindings, |binding| binding.voucher.as_str()),
            &column(bindings, |binding| binding.user.as_str()),
        ];
        tx.execute(queries::LIMITS_BIND, params).await
    };
    tokio::try_join!(claim, bind).map(drop)
}
