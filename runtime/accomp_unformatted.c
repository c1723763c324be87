/* A sequential record is a chain of subrecords, each between two 4-byte counts of its bytes.
 * The first count is negative if the record goes on, and the second if it began earlier. */
#define _POSIX_C_SOURCE 200809L
#include "accomp_unformatted.h"
#include "accomp_io_state.h"

/* A shorter record is gathered in memory, which saves going back for its first count. */
enum { SUBRECORD_LIMIT = 2147483639, GATHER_LIMIT = 1 << 16, MARKER = 4, NOT_WRITTEN = -1 };

static inline void swap_bytes(char *data, ptrdiff_t size, ptrdiff_t count)
{
    for (; count > 0; count--, data += size)
        for (char *low = data, *high = data + size - 1; low < high; low++, high--) {
            char kept = *low;
            *low = *high;
            *high = kept;
        }
}

/* The size of the pieces whose bytes CONVERT= reverses. */
static inline ptrdiff_t swapped_size(const accomp_io *io, const io_item *item)
{
    if (!io->unit->swapped || item->type == IO_TEXT)
        return 1;
    return item->type == IO_COMPLEX ? item->size / 2 : item->size;
}

static void put_marker(accomp_io *io, long long length, bool negative)
{
    int32_t marker = (int32_t)(negative ? -length : length);
    swap_bytes((char *)&marker, MARKER, io->unit->swapped);
    accomp_io_emit(io, (char *)&marker, MARKER);
}

static void end_subrecord(accomp_io *io, bool continues)
{
    io_unit *unit = io->unit;
    long long length = SUBRECORD_LIMIT - io->record_left;
    if (io->marker_at == NOT_WRITTEN) {
        put_marker(io, length, continues);
        accomp_io_emit(io, unit->record.text, unit->record.length);
    } else {
        accomp_io_emit(io, unit->record.text, unit->record.length);
        if (fseeko(unit->file, io->marker_at, SEEK_SET))
            accomp_io_system_error(io);
        put_marker(io, length, continues);
        if (fseeko(unit->file, length, SEEK_CUR))
            accomp_io_system_error(io);
    }
    put_marker(io, length, io->continued);
    io->continued = true;
    io->record_left = SUBRECORD_LIMIT;
    io->marker_at = NOT_WRITTEN;
    unit->record.length = 0;
}

static inline void put_sequential(accomp_io *io, const char *data, ptrdiff_t length)
{
    io_unit *unit = io->unit;
    while (length > 0 && !io->status) {
        if (!io->record_left)
            end_subrecord(io, true);
        ptrdiff_t part = length < io->record_left ? length : (ptrdiff_t)io->record_left;
        if (unit->seekable && unit->record.length + part > GATHER_LIMIT) {
            if (io->marker_at == NOT_WRITTEN) {
                io->marker_at = ftello(unit->file);
                put_marker(io, 0, false);
            }
            accomp_io_emit(io, unit->record.text, unit->record.length);
            accomp_io_emit(io, data, part);
            unit->record.length = 0;
        } else {
            memcpy(io_extend(&unit->record, part), data, (size_t)part);
        }
        io->record_left -= part;
        data += part;
        length -= part;
    }
}

static inline void put_bytes(accomp_io *io, const char *data, ptrdiff_t length)
{
    if (io->unit->access == IO_SEQUENTIAL && (io->unit->written += length) > io->unit->recl) {
        accomp_io_error(io, IO_SHORT_RECORD, "I/O past end of record on unformatted file");
    } else if (io->unit->access == IO_SEQUENTIAL) {
        put_sequential(io, data, length);
    } else if (io->unit->access == IO_DIRECT && length > io->record_left) {
        accomp_io_error(io, IO_DIRECT_OVERFLOW, "Write exceeds length of DIRECT access record");
    } else {
        io->record_left -= length;
        accomp_io_emit(io, data, length);
    }
}

static void put_items(accomp_io *io, const io_item *item, char *data, ptrdiff_t count)
{
    ptrdiff_t size = swapped_size(io, item), left = item->size * count;
    if (size == 1) {
        put_bytes(io, data, left);
        return;
    }
    for (char copy[4096]; left > 0 && !io->status; left -= sizeof copy, data += sizeof copy) {
        ptrdiff_t part = left < (ptrdiff_t)sizeof copy ? left : (ptrdiff_t)sizeof copy;
        swap_bytes(memcpy(copy, data, (size_t)part), size, part / size);
        put_bytes(io, copy, part);
    }
}

static void finish_write(accomp_io *io)
{
    static const char zeros[512];
    if (io->unit->access == IO_SEQUENTIAL) {
        end_subrecord(io, false);
    } else if (io->unit->access == IO_DIRECT) {
        for (long long left = io->record_left; left > 0; left -= sizeof zeros)
            accomp_io_emit(io, zeros,
                           left < (long long)sizeof zeros ? left : (long long)sizeof zeros);
        io->unit->next_record++;
    }
}

static void start_write(accomp_io *io)
{
    if (!accomp_io_start_transfer(io, false))
        return;
    io->unit->written = io->unit->record.length = 0;
    io->record_left = io->unit->access == IO_DIRECT ? io->unit->recl : SUBRECORD_LIMIT;
    io->marker_at = NOT_WRITTEN;
    io->transfer = put_items;
    io->finish = finish_write;
}

static void corrupt(accomp_io *io)
{
    accomp_io_error(io, IO_CORRUPT_FILE, "Unformatted file structure has been corrupted");
}

static bool begin_subrecord(accomp_io *io)
{
    int32_t marker;
    size_t got = fread(&marker, 1, MARKER, io->unit->file);
    if (got != MARKER) {
        got ? corrupt(io) : accomp_io_end_of_file(io);
        return false;
    }
    swap_bytes((char *)&marker, MARKER, io->unit->swapped);
    io->continues = marker < 0;
    io->record_left = llabs(marker);
    return true;
}

/* Short distances are read, since a seek costs a system call and a pipe has none. */
static void skip(accomp_io *io, long long length)
{
    char unused[4096];
    if (length > (long long)sizeof unused && io->unit->seekable) {
        if (fseeko(io->unit->file, length, SEEK_CUR))
            accomp_io_system_error(io);
        return;
    }
    for (size_t got = 1; length > 0 && got; length -= (long long)got)
        got = fread(unused, 1, length < (long long)sizeof unused ? (size_t)length : sizeof unused,
                    io->unit->file);
}

static void get_bytes(accomp_io *io, char *data, ptrdiff_t length)
{
    io_unit *unit = io->unit;
    while (length > 0 && !io->status) {
        if (!io->record_left && io->continues) {
            skip(io, MARKER);
            begin_subrecord(io);
            continue;
        }
        ptrdiff_t part = length < io->record_left ? length : (ptrdiff_t)io->record_left;
        ptrdiff_t got = (ptrdiff_t)fread(data, 1, (size_t)part, unit->file);
        io->record_left -= got;
        if (!part)
            accomp_io_error(io, IO_SHORT_RECORD, "I/O past end of record on unformatted file");
        else if (got < part && unit->access == IO_STREAM)
            accomp_io_end_of_file(io);
        else if (got < part && unit->access == IO_SEQUENTIAL)
            corrupt(io);
        else if (got < part && io->record_left == unit->recl)
            accomp_io_error(io, IO_BAD_OPTION, "Non-existing record number");
        else if (got < part)
            return; /* The last direct record may be short. */
        data += part;
        length -= part;
    }
}

static void get_items(accomp_io *io, const io_item *item, char *data, ptrdiff_t count)
{
    ptrdiff_t size = swapped_size(io, item);
    get_bytes(io, data, item->size * count);
    if (size > 1 && !io->status)
        swap_bytes(data, size, item->size * count / size);
}

static void finish_read(accomp_io *io)
{
    io_unit *unit = io->unit;
    if (unit->access == IO_DIRECT) {
        unit->next_record++;
        if (io->record_left)
            accomp_io_seek(io, (unit->next_record - 1) * unit->recl, SEEK_SET);
    } else if (unit->access == IO_SEQUENTIAL) {
        do
            skip(io, io->record_left + MARKER);
        while (io->continues && begin_subrecord(io));
    }
}

static void start_read(accomp_io *io)
{
    if (!accomp_io_start_transfer(io, false))
        return;
    io->record_left = io->unit->access == IO_DIRECT ? io->unit->recl : INT64_MAX;
    if (io->unit->access == IO_SEQUENTIAL && !begin_subrecord(io))
        return;
    io->transfer = get_items;
    io->finish = finish_read;
}

accomp_io *accomp_read_unformatted(int unit, const char *where)
{
    accomp_io *io = accomp_io_begin("READ", unit, where);
    io->is_read = true;
    io->start = start_read;
    return io;
}

accomp_io *accomp_write_unformatted(int unit, const char *where)
{
    accomp_io *io = accomp_io_begin("WRITE", unit, where);
    io->start = start_write;
    return io;
}

static void measure(accomp_io *io, const io_item *item, char *data, ptrdiff_t count)
{
    (void)data;
    io->characters_read += item->size * count;
}

accomp_io *accomp_inquire_length(const char *where)
{
    accomp_io *io = accomp_io_begin("INQUIRE", -1, where);
    io->started = true;
    io->transfer = measure;
    return io;
}
