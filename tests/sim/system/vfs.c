/* A file system in memory. */
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "system/system.h"

#define LINK_DEPTH 8

#define EXPAND(buffer, format)                                      \
    do {                                                            \
        va_list arguments;                                          \
        va_start(arguments, format);                                \
        (void)vsnprintf(buffer, sizeof(buffer), format, arguments); \
        va_end(arguments);                                          \
    } while (0)

static Node root, *newest;
static ino_t last_inode;

void vfs_reset(void)
{
    while (newest) {
        Node *node = newest;
        newest = node->older;
        free(node->data);
        free(node);
    }
    root = (Node){.mode = S_IFDIR | 0755, .parent = &root, .inode = last_inode = 1000};
}

static Node *child_called(const Node *directory, const char *name, size_t length)
{
    if (length >= sizeof(directory->name))
        return NULL;
    for (Node *node = directory->children; node; node = node->sibling)
        if (node->name[0] == name[0] && node->name[length] == 0 && memcmp(node->name, name, length) == 0)
            return node;
    return NULL;
}

Node *vfs_child(const Node *directory, const char *name)
{
    return child_called(directory, name, strlen(name));
}

static int walk(Node *at, const char *path, const char *end, bool follow, int depth, Node **ret)
{
    if (!at || *path == '/')
        at = &root;
    for (size_t length = 0; path < end; path += length + 1) {
        for (length = 0; path + length < end && path[length] != '/';)
            length++;
        if (!S_ISDIR(at->mode))
            return -ENOTDIR;
        if (length == 0 || (length == 1 && path[0] == '.'))
            continue;

        Node *next = length == 2 && after(path, "..") ? at->parent : child_called(at, path, length);
        if (!next || next->removed || at->removed)
            return -ENOENT;
        if (S_ISLNK(next->mode) && (follow || path + length < end)) {
            int r = depth < LINK_DEPTH ? walk(at, next->data, next->data + next->size, true, depth + 1, &next)
                                       : -ELOOP;
            if (r < 0)
                return r;
        }
        at = next;
    }
    *ret = at;
    return 0;
}

int vfs_resolve(Node *start, const char *path, bool follow, Node **ret)
{
    return *path ? walk(start, path, path + strlen(path), follow, 0, ret) : -ENOENT;
}

int vfs_resolve_parent(Node *start, const char *path, Node **ret, const char **ret_name)
{
    const char *slash = strrchr(path, '/');
    *ret_name = slash ? slash + 1 : path;
    int r = walk(start, path, slash ? slash : path, true, 0, ret);
    return r < 0 || S_ISDIR((*ret)->mode) ? r : -ENOTDIR;
}

static void attach(Node *node, Node *directory, const char *name)
{
    *stpncpy(node->name, name, sizeof(node->name) - 1) = 0;
    node->parent = directory;
    node->sibling = directory->children;
    directory->children = node;
}

static void detach(const Node *node)
{
    Node **at = &node->parent->children;
    while (*at != node)
        at = &(*at)->sibling;
    *at = node->sibling;
}

Node *vfs_add(Node *directory, const char *name, mode_t mode)
{
    Node *node = sim_need(malloc(sizeof(*node)));
    *node = (Node){.mode = mode, .inode = ++last_inode, .older = newest};
    newest = node;
    attach(node, directory, name);
    return node;
}

void vfs_remove(Node *node)
{
    if (!node || node->removed)
        return;
    while (node->children)
        vfs_remove(node->children);
    detach(node);
    node->removed = true;
}

void vfs_move(Node *node, Node *directory, const char *name)
{
    if (vfs_child(directory, name) != node)
        vfs_remove(vfs_child(directory, name));
    detach(node);
    attach(node, directory, name);
}

void vfs_write(Node *node, size_t offset, const void *data, size_t size)
{
    node->size = offset + size;
    node->written_at = EPOCH + sim_now;
    node->data = sim_need(realloc(node->data, node->size + 1));
    memcpy(node->data + offset, data, size);
    node->data[node->size] = 0;
}

void vfs_path(const Node *node, char *buffer, size_t size)
{
    buffer[0] = 0;
    if (node->parent != &root)
        vfs_path(node->parent, buffer, size);
    size_t used = strlen(buffer);
    (void)snprintf(buffer + used, size - used, "/%s", node->name);
}

static Node *make(mode_t mode, char *path)
{
    Node *at = &root;
    for (char *rest = path + 1; rest;) {
        const char *name = strsep(&rest, "/");
        Node *next = vfs_child(at, name);
        at = next ? next : vfs_add(at, name, rest ? S_IFDIR | 0755 : mode);
    }
    return at;
}

Node *vfs_make(mode_t mode, const char *path, ...)
{
    char full[PATH_MAX];
    EXPAND(full, path);
    return make(mode, full);
}

Node *vfs_put(const char *text, const char *path, ...)
{
    char full[PATH_MAX];
    EXPAND(full, path);
    Node *node = make(S_IFREG | 0644, full);
    vfs_write(node, 0, text, strlen(text));
    return node;
}

Node *vfs_link(const char *target, const char *path, ...)
{
    char full[PATH_MAX];
    EXPAND(full, path);
    Node *node = make(S_IFLNK | 0777, full);
    vfs_write(node, 0, target, strlen(target));
    return node;
}

Node *vfs_find(const char *path, ...)
{
    char full[PATH_MAX];
    EXPAND(full, path);
    Node *node = NULL;
    return vfs_resolve(NULL, full, false, &node) < 0 ? NULL : node;
}
