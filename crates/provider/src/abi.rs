//! The structures of OpenSSL's provider interface, as `openssl/core.h` lays them out.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use crate::constants::{
    OSSL_PARAM_INTEGER as INTEGER, OSSL_PARAM_OCTET_STRING as BYTES, OSSL_PARAM_UNSIGNED_INTEGER as UNSIGNED,
    OSSL_PARAM_UTF8_PTR as TEXT_POINTER, OSSL_PARAM_UTF8_STRING as TEXT,
};

/// `OSSL_CALLBACK`: takes a list of parameters and an opaque argument.
pub type Callback = unsafe extern "C" fn(*const Param, *mut c_void) -> c_int;

/// `OSSL_DISPATCH`: a function and its number. Tables end with number 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dispatch {
    pub(crate) id: c_int,
    pub(crate) function: *const (),
}

/// A table of functions by their names in `openssl/core_dispatch.h`.
macro_rules! dispatch {
    ($($id:ident => $function:expr),* $(,)?) => {
        &[
            $($crate::abi::Dispatch { id: $crate::constants::$id, function: $function as *const () },)*
            $crate::abi::Dispatch { id: 0, function: std::ptr::null() },
        ]
    };
}
pub(crate) use dispatch;

impl Dispatch {
    /// # Safety
    /// `table` is a dispatch table.
    pub(crate) unsafe fn find(table: *const Self, id: c_int) -> Option<*const ()> {
        // SAFETY: no entry is read past the one that ends the table.
        let entries = (0..).map(|index| unsafe { *table.add(index) });
        entries.take_while(|entry| entry.id != 0).find(|entry| entry.id == id).map(|entry| entry.function)
    }
}

/// `OSSL_PARAM`: a named value. Lists end with [`Param::END`].
#[repr(C)]
pub struct Param<'a> {
    key: *const c_char,
    kind: c_uint,
    data: *mut c_void,
    size: usize,
    written: usize,
    borrows: PhantomData<&'a ()>,
}

impl<'a> Param<'a> {
    /// The entry that ends a list.
    pub const END: Self = Self { key: null(), kind: 0, data: null_mut(), size: 0, written: 0, borrows: PhantomData };

    const fn new(key: &'a CStr, kind: c_uint, data: *const c_void, size: usize) -> Self {
        Self { key: key.as_ptr(), kind, data: data.cast_mut(), size, written: usize::MAX, borrows: PhantomData }
    }

    /// A parameter that holds an integer.
    pub const fn number(key: &'a CStr, value: &'a i32) -> Self {
        Self::new(key, INTEGER, std::ptr::from_ref(value).cast(), size_of::<i32>())
    }

    /// A parameter that holds a string.
    pub const fn text(key: &'a CStr, value: &'a CStr) -> Self {
        Self::new(key, TEXT, value.as_ptr().cast(), value.count_bytes())
    }

    /// A parameter that holds an octet string.
    pub const fn bytes(key: &'a CStr, value: &'a [u8]) -> Self {
        Self::new(key, BYTES, value.as_ptr().cast(), value.len())
    }

    /// The bytes of a variable, which whoever gets them may change.
    ///
    /// # Safety
    /// The variable lives for `'a`.
    pub(crate) const unsafe fn place<T>(key: &'a CStr, variable: *mut T) -> Self {
        Self::new(key, BYTES, variable.cast(), size_of::<T>())
    }

    /// Asks for a pointer to a string.
    pub const fn text_pointer(key: &'a CStr, place: &'a mut *const c_char) -> Self {
        Self::new(key, TEXT_POINTER, std::ptr::from_mut(place).cast(), 0)
    }

    /// The entries of a list that OpenSSL passed, without its end.
    ///
    /// # Safety
    /// `first` is null, or begins such a list that lives for `'a`.
    pub unsafe fn list(first: *const Self) -> &'a [Self] {
        if first.is_null() {
            return &[];
        }
        // SAFETY: no entry is read past the one that ends the list.
        unsafe {
            std::slice::from_raw_parts(first, (0..).take_while(|&index| !(*first.add(index)).key.is_null()).count())
        }
    }

    /// Fills in each entry of a request that `answer` has a value for.
    ///
    /// # Safety
    /// As for [`Self::list`], and the entries and their buffers are ours to write.
    pub(crate) unsafe fn answer<'v>(first: *mut Self, answer: impl Fn(&CStr) -> Option<Value<'v>>) -> c_int {
        // SAFETY: the caller's promise.
        let fill = |index| unsafe {
            let param = &mut *first.add(index);
            answer(param.key()).is_none_or(|value| param.fill(value))
        };
        // SAFETY: the caller's promise.
        (0..unsafe { Self::list(first) }.len()).all(fill).into()
    }

    /// The parameter's name.
    pub fn key(&self) -> &CStr {
        // SAFETY: only the end of a list has no key, and no list that we hand out holds its end.
        if self.key.is_null() { c"" } else { unsafe { CStr::from_ptr(self.key) } }
    }

    fn raw(&self) -> &'a [u8] {
        // SAFETY: the data is as long as stated.
        if self.data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.data.cast(), self.size) } }
    }

    /// Its value, if that is an octet string.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        (self.kind == BYTES).then(|| self.raw())
    }

    /// Its value, if that is a UTF-8 string. Some providers leave the size out, so this goes by the final NUL.
    pub fn as_text(&self) -> Option<&'a str> {
        // SAFETY: as libssl does, this relies on the NUL.
        (self.kind == TEXT && !self.data.is_null()).then(|| unsafe { CStr::from_ptr(self.data.cast()) })?.to_str().ok()
    }

    /// Its value, if that is a 32-bit integer.
    pub fn as_number(&self) -> Option<i32> {
        Some(i32::from_ne_bytes(self.raw().try_into().ok()?)).filter(|_| [INTEGER, UNSIGNED].contains(&self.kind))
    }

    /// A request without a buffer asks for the size alone.
    ///
    /// # Safety
    /// The buffer is ours to write.
    unsafe fn fill(&mut self, value: Value) -> bool {
        let (narrow, wide, pointer);
        let (bytes, written): (&[u8], usize) = match (value, self.kind) {
            (Value::Number(number), INTEGER | UNSIGNED) if self.size == 8 => {
                wide = u64::from(number).to_ne_bytes();
                (&wide, 8)
            }
            (Value::Number(number), INTEGER | UNSIGNED) => {
                narrow = number.to_ne_bytes();
                (&narrow, 4)
            }
            (Value::Bytes(bytes), BYTES) => (bytes, bytes.len()),
            (Value::Text(text), TEXT) => (text.to_bytes_with_nul(), text.count_bytes()),
            (Value::Text(text), TEXT_POINTER) => {
                pointer = text.as_ptr().expose_provenance().to_ne_bytes();
                (&pointer, text.count_bytes())
            }
            _ => return false,
        };
        self.written = written;
        let fits = self.kind == TEXT_POINTER || bytes.len() <= self.size;
        if fits && !self.data.is_null() {
            // SAFETY: the buffer has room.
            unsafe { self.data.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
        }
        fits || self.data.is_null()
    }
}

/// A value with which the provider answers OpenSSL's request for a parameter.
pub(crate) enum Value<'a> {
    Number(u32),
    Bytes(&'a [u8]),
    Text(&'static CStr),
}

/// # Safety
/// `data` is null, or points to `length` bytes that live for `'a`.
pub(crate) unsafe fn input<'a>(data: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data, length) } }
}

/// Hands `bytes` to a caller, unless they pass the room that it has.
///
/// # Safety
/// `buffer` has `room` bytes, and `length` can be written.
pub(crate) unsafe fn output(bytes: &[u8], buffer: *mut u8, room: usize, length: *mut usize) -> bool {
    let fits = !buffer.is_null() && bytes.len() <= room;
    if fits {
        // SAFETY: the caller's promise.
        unsafe {
            buffer.copy_from(bytes.as_ptr(), bytes.len());
            *length = bytes.len();
        }
    }
    fits
}
