/* The ecn keys on a driver whose record has knobs, in place of mlx5's files. */
#pragma once

#include "roced/settings/group.h"

const char *knobs_lack(const Port *port, const Key *key);
const char *knobs_not_implied(const Port *port, const Key *key);
int knobs_read(Target *target, Setting *setting, uint64_t *ret);
void knobs_review(Target *target, Setting *setting);
int knobs_write(Target *target, Setting *setting, uint64_t number);
