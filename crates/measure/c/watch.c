/* Preloaded into the worker of `pqshake memory`, and into no other process. It passes each call on to
 * glibc's allocator, and tells the calling thread's watcher, if it has one. */

#include <errno.h>
#include <stddef.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

/* The start of `HeapCounter` in heap.rs. Either block may be NULL. */
struct watcher {
    void (*note)(struct watcher *self, const void *freed, const void *made, size_t size);
};

/* The other models of thread-local storage may allocate. */
static _Thread_local struct watcher *current __attribute__((tls_model("initial-exec")));

/* Returns the watcher that it replaces. */
struct watcher *pqshake_watch(struct watcher *next) {
    struct watcher *previous = current;
    current = next;
    return previous;
}

/* A watcher does not see its own allocations. */
static void *noted(const void *freed, void *made, size_t size) {
    struct watcher *watcher = current;
    if (watcher) {
        current = NULL;
        watcher->note(watcher, freed, made, size);
        current = watcher;
    }
    return made;
}

void *malloc(size_t size) { return noted(NULL, __libc_malloc(size), size); }

void *calloc(size_t count, size_t size) { return noted(NULL, __libc_calloc(count, size), count * size); }

void *realloc(void *block, size_t size) {
    void *made = __libc_realloc(block, size);
    return noted(made || size == 0 ? block : NULL, made, size);
}

void *memalign(size_t alignment, size_t size) { return noted(NULL, __libc_memalign(alignment, size), size); }

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

void free(void *block) {
    noted(block, NULL, 0);
    __libc_free(block);
}
