//! The planner and the recovery, through their public interfaces.

mod attempts;
mod planner;
