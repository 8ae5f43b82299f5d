/* OpenBLAS is started on first use, and never stopped: the pool may be inside it at exit. */
SECTIONS {
  /DISCARD/ : { *libopenblas*.a:*(.init_array* .fini_array*) }
} INSERT AFTER .text;
