/* The growable array. A zeroed one is empty; free(v.at) frees it. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stdbool.h>
#include <stddef.h>

#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        __typeof__(type) *at;                                                                                \
        size_t count, capacity;                                                                              \
    }

/* Makes room for `more` elements. False when there is no memory. */
#define VEC_RESERVE(v, more) vec_grow(&(v)->at, &(v)->capacity, (v)->count + (more), sizeof *(v)->at)

/* False when there is no memory. */
#define VEC_PUSH(v, ...) (VEC_RESERVE(v, 1) ? ((v)->at[(v)->count++] = (__VA_ARGS__), true) : false)

/* `each` points to each element in turn. */
#define VEC_EACH(each, v)                                                                                    \
    for (__typeof__ (&*(v)->at)(each) = (v)->at; (each) && (each) < (v)->at + (v)->count; (each)++)

typedef VEC(char) byte_list;

/* False, with nothing added, when there is no memory. */
bool bytes_append(byte_list *list, const void *bytes, size_t size);

bool vec_grow(void *pointer_to_elements, size_t *capacity, size_t wanted, size_t element_size);

#endif
