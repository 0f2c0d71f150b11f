SECTIONS { .comment : { LONG(0x30313030) } } INSERT AFTER .comment;
