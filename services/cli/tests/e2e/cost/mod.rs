//! Cost follows the work in hand, and one voucher's trouble stays its own.
