/* The intrusive list. Zeroed lists and links are valid, and nothing here allocates. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include "base/util.h"

#include <stdbool.h>

struct link {
    struct link *previous, *next;
};

struct list {
    struct link *first, *last;
};

static inline void *link_owner(const struct link *link, size_t offset)
{
    return link ? (char *)link - offset : NULL;
}

/* The struct that holds `link` as `member`, or NULL. */
#define LIST_ITEM(link, type, member) ((type *)link_owner(link, offsetof(type, member)))

/* The body may remove or free the current item, but no other. */
#define LIST_EACH(item, list, type, member)                                                                  \
    for (__typeof__(type) *(item) = LIST_ITEM((list)->first, type, member), *item##_next;                    \
         (item) && (item##_next = LIST_ITEM((item)->member.next, type, member), true); (item) = item##_next)

#define LIST_POP(list, type, member) LIST_ITEM(list_pop(list), type, member)

/* A NULL `previous` means the front. */
static inline void list_insert_after(struct list *list, struct link *previous, struct link *link)
{
    link->previous = previous;
    link->next = previous ? previous->next : list->first;
    *(previous ? &previous->next : &list->first) = link;
    *(link->next ? &link->next->previous : &list->last) = link;
}

static inline void list_append(struct list *list, struct link *link)
{
    list_insert_after(list, list->last, link);
}

static inline void list_remove(struct list *list, struct link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    *link = (struct link){0};
}

static inline struct link *list_pop(struct list *list)
{
    struct link *link = list->first;
    if (!link)
        return NULL;
    list->first = link->next;
    *(link->next ? &link->next->previous : &list->last) = NULL;
    link->next = NULL;
    return link;
}

/* For a link that is either in this list or in none. */
static inline bool list_holds(const struct list *list, const struct link *link)
{
    return link->previous || list->first == link;
}

#endif
