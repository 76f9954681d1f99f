//! The types of numbers that can be borrowed.

use ndarray::{ArrayBase, ArrayView2, Ix2, ViewRepr};

/// A type that [`Values`](super::Values) can borrow: a float, an integer of up to 64 bits, or `bool`.
pub trait Element: Copy + Send + Sync + bytemuck::Zeroable + 'static {
    #[doc(hidden)]
    fn wrap(view: ArrayView2<'_, Self>) -> Buffer<'_>;
    #[doc(hidden)]
    fn real(self) -> f64;
}

/// A `bool` as numpy stores it: any byte but 0 is true.
#[derive(Debug, Clone, Copy, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Flag(pub u8);

macro_rules! elements {
    ($($variant:ident($type:ty) $read:expr),*) => {
        #[derive(Debug, Clone, Copy)]
        pub enum Buffer<'a> {
            // Naming the element type keeps the lifetime covariant, which `ArrayView2` does not.
            $($variant(ArrayBase<ViewRepr<&'a $type>, Ix2, $type>)),*
        }

        $(impl Element for $type {
            #[inline]
            fn wrap(view: ArrayView2<'_, Self>) -> Buffer<'_> {
                Buffer::$variant(view)
            }

            #[inline(always)]
            fn real(self) -> f64 {
                $read(self)
            }
        })*
    };
}

elements!(
    F64(f64) f64::from, F32(f32) f64::from, Bool(Flag) |flag: Flag| f64::from(flag.0.min(1)),
    I64(i64) |value| value as f64, I32(i32) f64::from, I16(i16) f64::from, I8(i8) f64::from,
    U64(u64) |value| value as f64, U32(u32) f64::from, U16(u16) f64::from, U8(u8) f64::from
);

macro_rules! elements_stored_as {
    ($($type:ty => $stored:ty),*) => {$(
        impl Element for $type {
            fn wrap(view: ArrayView2<'_, Self>) -> Buffer<'_> {
                // SAFETY: the stored type has the same size and alignment, and no invalid values.
                <$stored>::wrap(unsafe { view.raw_view().cast::<$stored>().deref_into_view() })
            }

            fn real(self) -> f64 {
                self as u64 as f64
            }
        }
    )*};
}

elements_stored_as!(bool => Flag);
#[cfg(target_pointer_width = "64")]
elements_stored_as!(usize => u64);

/// Evaluates `$body` with `$view` bound to the typed view inside a [`Buffer`].
macro_rules! with_view {
    ($buffer:expr, $view:ident => $body:expr) => {
        with_view!($buffer, $view => $body; F64 F32 Bool I64 I32 I16 I8 U64 U32 U16 U8)
    };
    ($buffer:expr, $view:ident => $body:expr; $($variant:ident)*) => {
        match $buffer {
            $($crate::input::element::Buffer::$variant($view) => $body),*
        }
    };
}
pub(super) use with_view;
