//! Keeps the number of `voucher` label values bounded.

use std::{
    collections::HashMap,
    sync::{PoisonError, RwLock},
};

use opentelemetry::KeyValue;
use seckill_domain::VoucherId;

/// With a dozen outcomes each, this stays under the SDK's 2,000 series for one instrument.
const MAX_VOUCHERS: usize = 150;

/// The first vouchers that a process sees get their own label. The parentheses keep the others'
/// label from being any voucher's id.
#[derive(Default)]
pub(crate) struct VoucherLabels(RwLock<HashMap<VoucherId, KeyValue>>);

impl VoucherLabels {
    pub(crate) fn of(&self, voucher: Option<&VoucherId>) -> KeyValue {
        let other = || KeyValue::new("voucher", "(other)");
        let Some(voucher) = voucher else { return other() };
        {
            let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
            if let Some(label) = known.get(voucher) {
                return label.clone();
            } else if known.len() >= MAX_VOUCHERS {
                return other();
            }
        }
        let label = KeyValue::new("voucher", std::sync::Arc::<str>::from(voucher.as_str()));
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(voucher.clone(), label.clone());
        label
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vouchers_past_the_limit_share_one_label() {
        let labels = VoucherLabels::default();
        let label = |n: usize| labels.of(Some(&format!("v{n}").parse().unwrap())).value.to_string();
        let values: std::collections::HashSet<String> = (0..1_000).map(label).collect();
        assert_eq!(values.len(), MAX_VOUCHERS + 1);
        assert_eq!((label(0), label(999)), ("v0".into(), "(other)".into()));
    }
}
