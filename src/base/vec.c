#include "base/vec.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

bool vec_grow(void *pointer_to_elements, size_t *capacity, size_t wanted, size_t element_size)
{
    if (wanted <= *capacity)
        return true;
    size_t grown = MAX(wanted, *capacity * 2 + 4);
    void *elements;
    memcpy(&elements, pointer_to_elements, sizeof elements);
    elements = reallocarray(elements, grown, element_size);
    if (!elements)
        return false;
    memcpy(pointer_to_elements, &elements, sizeof elements);
    *capacity = grown;
    return true;
}

bool bytes_append(byte_list *list, const void *bytes, size_t size)
{
    if (!size || !VEC_RESERVE(list, size))
        return !size;
    memcpy(list->at + list->count, bytes, size);
    list->count += size;
    return true;
}
