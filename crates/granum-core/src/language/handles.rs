//! The handles through which a kernel reaches the elements of a view.
//!
//! Only a launch makes them, and their elements are touched only on a CPU device. There `pointer`
//! is an address; on other devices it is a byte offset into the buffer.

use std::ops::{Index, IndexMut};

use granum_ir::syntax::Intrinsic;
use granum_ir::{Access, Type, ViewType, fault};

use super::arguments::{Arguments, Assumed, ViewArgument};
use super::builtins::{fail, raise};
use crate::launch::streaming;
use crate::view::{Storage, for_each_axis};
use crate::{Element, Integer, Portable, ViewIndex, ViewRef};

/// An index inside a kernel. The wrapper keeps out the `Index` impls that a device lacks.
pub struct At<I>(pub I);

/// An index on one axis. A `u64` beyond `i64` turns negative, and is out of range either way.
#[inline(always)]
pub fn coordinate(index: impl Integer) -> i64 {
    index.to_word() as i64
}

/// What all handles share. It grants no access by itself.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a, T, const R: usize> {
    pointer: *mut T,
    pub extents: [usize; R],
    strides: [usize; R],
    pub storage: &'a Storage,
    needs_checks: bool,
}

// SAFETY: elements are `Send` and `Sync`, and each handle around this allows only race-free access.
unsafe impl<T: Element, const R: usize> Send for Raw<'_, T, R> {}
// SAFETY: as above.
unsafe impl<T: Element, const R: usize> Sync for Raw<'_, T, R> {}

#[cold]
#[inline(never)]
fn outside(storage: &Storage, free: Axes, index_and_extents: &[(i64, usize)]) -> ! {
    let at = |(axis, &(at, _))| (!has(free, axis)).then_some(at);
    let index: Vec<_> = index_and_extents.iter().enumerate().map(at).collect();
    let extents: Vec<_> = index_and_extents.iter().map(|&(_, extent)| extent).collect();
    raise(fault::outside_view(&storage.label, &index, &extents))
}

/// A set of axes, with a bit for each.
pub(crate) type Axes = u32;

#[inline(always)]
pub(crate) fn has(axes: Axes, axis: usize) -> bool {
    axes >> axis & 1 == 1
}

/// The coordinates of a slice, and its axes with `..`.
#[inline(always)]
fn unpack<const R: usize>(index: [Option<i64>; R]) -> ([i64; R], Axes) {
    let (mut coordinates, mut free) = ([0; R], 0);
    for_each_axis!(axis < R => match index[axis] {
        Some(at) => coordinates[axis] = at,
        None => free |= 1 << axis,
    });
    (coordinates, free)
}

impl<'a, T: Element, const R: usize> Raw<'a, T, R> {
    #[inline]
    pub fn of(view: &'a ViewRef<T, R>) -> Self {
        let (pointer, extents, strides) = (view.pointer(), view.extents(), view.strides());
        Self { pointer, extents, strides, storage: view.storage(), needs_checks: true }
    }

    pub fn ty(access: Access, pinned_axes: Vec<usize>, is_shifted: bool) -> Type {
        let (element, element_size) = (Box::new(T::ty()), size_of::<T>());
        Type::View(ViewType { element, element_size, rank: R, access, pinned_axes, is_shifted })
    }

    #[inline]
    pub fn flatten(&self, arguments: &mut Arguments<'a>, is_written: bool) {
        arguments.push(self.pointer.addr() as u64);
        self.extents.iter().chain(&self.strides).for_each(|&size| arguments.push(size as u64));
        let unit_axis = self.strides.iter().rposition(|&stride| stride == 1);
        arguments.views.push(ViewArgument {
            storage: self.storage,
            rank: R,
            unit_axis,
            is_written,
        });
    }

    #[inline(always)]
    pub fn assume(&mut self, assumed: Assumed) {
        self.needs_checks = assumed.needs_checks;
        if let Some(stride) = self.strides.last_mut() {
            *stride = 1;
        }
    }

    /// An unchecked handle whose last axis runs along `row`, whatever the other coordinates.
    #[inline(always)]
    pub fn along(self, row: *mut T) -> Self {
        let mut strides = [0; R];
        for_each_axis!(axis < R => strides[axis] = usize::from(axis + 1 == R));
        Self { pointer: row, strides, needs_checks: false, ..self }
    }

    /// The address of the element at `index`, which is checked on all axes but the `free` ones.
    #[inline(always)]
    fn locate(&self, index: [i64; R], free: Axes) -> *mut T {
        let (mut offset, mut is_outside) = (0usize, false);
        for_each_axis!(axis < R => {
            is_outside |= !has(free, axis) & (index[axis] as usize >= self.extents[axis]);
            offset = offset.wrapping_add((index[axis] as usize).wrapping_mul(self.strides[axis]));
        });
        if self.needs_checks && is_outside {
            // A copy keeps the handle and the index in registers on the hot path.
            let mut copy = [(0, 0); R];
            for_each_axis!(axis < R => copy[axis] = (index[axis], self.extents[axis]));
            outside(self.storage, free, &copy);
        }
        self.pointer.wrapping_add(offset)
    }

    #[inline(always)]
    pub fn element(&self, index: [i64; R]) -> *mut T {
        self.locate(index, 0)
    }

    #[inline(always)]
    fn slice<const K: usize>(&self, index: [i64; R], free: Axes) -> Raw<'a, T, K> {
        assert!(
            free.count_ones() as usize == K,
            "an axis that a parallel index owns cannot be `..`"
        );
        let (mut extents, mut strides) = ([0; K], [0; K]);
        for_each_axis!(axis < R => if has(free, axis) {
            let kept = (free & ((1 << axis) - 1)).count_ones() as usize;
            (extents[kept], strides[kept]) = (self.extents[axis], self.strides[axis]);
        });
        let Self { storage, needs_checks, .. } = *self;
        Raw { pointer: self.locate(index, free), extents, strides, storage, needs_checks }
    }
}

/// Gives a handle its `extents`, `extent`, `len` and `is_empty`.
macro_rules! measures {
    ($($handle:ident<$element:ident>),*) => {$(
        impl<T: $element, const R: usize> $handle<'_, T, R> {
            /// The length of each axis.
            #[inline(always)]
            pub fn extents(&self) -> [usize; R] {
                self.raw.extents
            }

            $crate::language::intrinsics! {
                pub fn portable_extents(&self) -> [usize; R] = self.extents(), Intrinsic::Extents;
            }
        }

        #[$crate::portable]
        impl<T: $element, const R: usize> $handle<'_, T, R> {
            /// The length of one axis.
            pub fn extent(&self, axis: usize) -> usize {
                self.extents()[axis]
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                let extents = self.extents();
                if R == 1 { extents[0] } else { $crate::language::handles::product(extents) }
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }
    )*};
}
pub(crate) use measures;

#[crate::portable]
pub(crate) fn product<const R: usize>(extents: [usize; R]) -> usize {
    let mut product = 1;
    for extent in extents {
        product *= extent;
    }
    product
}

measures!(In<Element>, Out<Element>);

/// A view that a kernel only reads, as the kernel and its helpers see it.
///
/// Index it with any integers: `u[i]`, `u[[i, j]]`. With `..` on some axes, as in `u[[.., j]]`, the
/// result is an `In` of lower rank.
#[derive(Clone, Copy)]
pub struct In<'a, T, const R: usize> {
    pub(crate) raw: Raw<'a, T, R>,
}

impl<'a, T: Element, const R: usize> In<'a, T, R> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn slice<const K: usize>(&self, index: [Option<i64>; R]) -> In<'a, T, K> {
        let (index, free) = unpack(index);
        In { raw: self.raw.slice(index, free) }
    }

    /// Asks a CPU to start fetching the element at `index`, which a loop will soon read. Any index
    /// will do, and other devices ignore it.
    #[inline(always)]
    pub fn prefetch(&self, index: impl ViewIndex<R>) {
        let unchecked = Raw { needs_checks: false, ..self.raw };
        streaming::prefetch(unchecked.element(index.coordinates()).cast());
    }

    super::intrinsics! {
        pub fn portable_prefetch(&self, index: impl ViewIndex<R>) -> () = self.prefetch(index), Intrinsic::HostHint;
    }

    /// Puts every element out of range, because the kernel writes this view.
    #[doc(hidden)]
    pub fn withhold(&mut self) {
        self.raw.extents = [0; R];
    }
}

impl<T: Element, const R: usize, I: ViewIndex<R>> Index<At<I>> for In<'_, T, R> {
    type Output = T;

    #[inline(always)]
    fn index(&self, At(index): At<I>) -> &T {
        // SAFETY: the element is in range, and nothing writes it during the launch.
        unsafe { &*self.raw.element(index.coordinates()) }
    }
}

// SAFETY: `Raw` lays its words out as the type says.
unsafe impl<T: Element, const R: usize> Portable for In<'_, T, R> {
    const WORDS: usize = 1 + 2 * R;

    fn ty() -> Type {
        Raw::<T, R>::ty(Access::Read, Vec::new(), false)
    }

    #[inline]
    fn flatten<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.raw.flatten(arguments, false);
    }

    #[inline(always)]
    fn assume(&mut self, assumed: Assumed) {
        self.raw.assume(assumed);
    }
}

/// The part of a view that one iteration owns, and may read and write.
///
/// A kernel that writes `u` along its index `i` hands a helper `&mut u[[.., i]]`, which the helper
/// takes as `&mut Out<T, 1>`.
pub struct Out<'a, T, const R: usize> {
    raw: Raw<'a, T, R>,
    pinned: Axes,
    /// The iteration's own coordinate on each pinned axis.
    pins: [i64; R],
    /// Whether the pins include offsets, which the host worked out apart from the body.
    is_shifted: bool,
}

impl<'a, T: Element, const R: usize> Out<'a, T, R> {
    /// # Safety
    /// Nothing else may reach the elements that have these coordinates while the handle lives.
    #[inline(always)]
    pub(crate) unsafe fn new(
        raw: Raw<'a, T, R>,
        pinned: Axes,
        pins: [i64; R],
        is_shifted: bool,
    ) -> Self {
        Self { raw, pinned, pins, is_shifted }
    }

    /// What the body wrote on a pinned axis is not trusted: this is what rules out races.
    #[inline(always)]
    fn confine(&self, mut index: [i64; R], free: Axes) -> [i64; R] {
        let mut differs = false;
        for_each_axis!(axis < R => if has(self.pinned, axis) {
            differs |= index[axis] != self.pins[axis];
            index[axis] = self.pins[axis];
        });
        if self.is_shifted && differs {
            // As on a device, an index out of range is reported first.
            self.raw.locate(index, free);
            fail(fault::OFFSET_DIFFERS);
        }
        index
    }

    #[inline(always)]
    fn own_slice<const K: usize>(&self, index: [Option<i64>; R]) -> Raw<'a, T, K> {
        let (index, free) = unpack(index);
        let free = free & !self.pinned;
        self.raw.slice(self.confine(index, free), free)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn slice<const K: usize>(&self, index: [Option<i64>; R]) -> In<'_, T, K> {
        In { raw: self.own_slice(index) }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn slice_mut<const K: usize>(&mut self, index: [Option<i64>; R]) -> Out<'_, T, K> {
        Out { raw: self.own_slice(index), pinned: 0, pins: [0; K], is_shifted: false }
    }
}

impl<T: Element, const R: usize, I: ViewIndex<R>> Index<At<I>> for Out<'_, T, R> {
    type Output = T;

    #[inline(always)]
    fn index(&self, At(index): At<I>) -> &T {
        // SAFETY: the element is in range, and this handle owns it.
        unsafe { &*self.raw.element(self.confine(index.coordinates(), 0)) }
    }
}

impl<T: Element, const R: usize, I: ViewIndex<R>> IndexMut<At<I>> for Out<'_, T, R> {
    #[inline(always)]
    fn index_mut(&mut self, At(index): At<I>) -> &mut T {
        // SAFETY: the element is in range, and this handle owns it.
        unsafe { &mut *self.raw.element(self.confine(index.coordinates(), 0)) }
    }
}
