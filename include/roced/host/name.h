/* The host's name, by which rules can match. It is kept, so that all matching goes by the same one. */
#pragma once

/* As it was last read. The first call reads it. */
const char *host_name(void);
void host_name_refresh(void);
