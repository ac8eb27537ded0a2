//! What an image costs, by each provider's published rule.

use serde::{Deserialize, Serialize};

/// A rule for the tokens that an image costs, after the provider's own downscaling.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "formula", rename_all = "snake_case", deny_unknown_fields)]
pub enum ImageTokens {
    /// One token for each 28-pixel square, at the largest size within both caps.
    Claude {
        /// The longest edge.
        max_side: u32,
        /// The most tokens.
        max_tokens: u32,
    },
    /// OpenAI's 32-pixel patches.
    Patches {
        /// The longest edge.
        max_side: u32,
        /// The most patches, if there is a cap.
        #[serde(default)]
        budget: Option<u32>,
        /// Tokens for each patch.
        multiplier: f64,
    },
    /// OpenAI's 512-pixel tiles.
    Tiles {
        /// The cost of any image.
        base: u32,
        /// The cost of each tile.
        per_tile: u32,
    },
    /// The crops of Gemini before version 3.
    Crops {
        /// The cost of each crop.
        per_crop: u32,
    },
    /// The same for every image.
    Fixed {
        /// That cost.
        tokens: u32,
    },
}

impl ImageTokens {
    /// The size to which the server scales an image that is sent at this size. Only Claude's rule
    /// is followed, since the others also stand in for servers of which nothing is known.
    pub fn size_on_server(self, width: u32, height: u32) -> (u32, u32) {
        let Self::Claude { max_side, max_tokens } = self else { return (width, height) };
        let long = width.max(height);
        let with_long_side = |edge: u32| {
            let side = |side| f64::from(side) * f64::from(edge) / f64::from(long);
            (side(width).round_ties_even().max(1.0), side(height).round_ties_even().max(1.0))
        };
        let mut sizes = (1..=max_side.min(long)).rev().map(with_long_side);
        let size = sizes.find(|&(width, height)| squares(width, height, 28.0) <= max_tokens.into());
        size.map_or((1, 1), |(width, height)| (width as u32, height as u32))
    }

    /// The estimated cost of an image that is sent at this size.
    pub fn estimate(self, width: u32, height: u32) -> u64 {
        let (long, short) =
            (f64::from(width.max(height).max(1)), f64::from(width.min(height).max(1)));
        let tokens = match self {
            Self::Claude { .. } => {
                let (width, height) = self.size_on_server(width.max(1), height.max(1));
                squares(width.into(), height.into(), 28.0)
            }
            Self::Patches { max_side, budget, multiplier } => {
                let (mut long, mut short) = shrunk(long, short, f64::from(max_side) / long);
                if let Some(budget) =
                    budget.map(f64::from).filter(|&b| squares(long, short, 32.0) > b)
                {
                    let scale = (1024.0 * budget / (long * short)).sqrt();
                    let whole = |side: f64| (side * scale / 32.0).floor().max(1.0) * 32.0 / side;
                    (long, short) = shrunk(long, short, whole(long).min(whole(short)));
                }
                (squares(long, short, 32.0) * multiplier - EPSILON).ceil()
            }
            Self::Tiles { base, per_tile } => {
                let (long, short) = shrunk(long, short, (2048.0 / long).min(768.0 / short));
                f64::from(base) + f64::from(per_tile) * squares(long, short, 512.0)
            }
            Self::Crops { per_crop } if long <= 384.0 => per_crop.into(),
            Self::Crops { per_crop } => {
                f64::from(per_crop) * squares(long, short, (short / 1.5).floor().max(1.0))
            }
            Self::Fixed { tokens } => tokens.into(),
        };
        tokens as u64
    }
}

/// Keeps a product that should be whole from rounding the wrong way.
const EPSILON: f64 = 1e-6;

fn squares(long: f64, short: f64, side: f64) -> f64 {
    (long / side).ceil() * (short / side).ceil()
}

fn shrunk(long: f64, short: f64, scale: f64) -> (f64, f64) {
    let side = |side: f64| (side * scale.min(1.0) + EPSILON).floor().max(1.0);
    (side(long), side(short))
}
