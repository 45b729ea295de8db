//! What pages are made of. Each part has a template, which escapes all the text that it is given.

mod curve;
mod form;
mod page;
mod parts;
mod table;

pub(crate) use self::{
    curve::Curve,
    form::{Control, Form, Submissions, Typed, fresh_token},
    page::{Action, Page, Section},
    parts::{
        Card, Cards, Empty, Facts, Link, Notice, Progress, Secret, Step, Tabs, Text, Tile, Tiles,
        Timeline, Tone,
    },
    table::{Cell, Table},
};
