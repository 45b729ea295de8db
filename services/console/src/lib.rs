//! The pages for staff and tills.
