//! What an argument will be read as.

/// It picks the quickest conversion, and never changes a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Numbers whose column names nothing is compared with.
    Features,
    Numbers,
    Labels,
    /// Labels, with every category of an ordered column.
    Scale,
}
