// Package index keeps what is known of each blob in SQLite: its symbols, its words in FTS5, and its embeddings.
//
// The index is a cache. It holds no path and nothing else of one worktree, so that all can share it.
package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"lodestar/internal/gitcmd/gitfile"
)

// version changes with the schema, and with the way that files are cut into symbols and words.
const version = 2

// Ids are never used twice, so one that a reader still holds cannot come to mean another blob.
const schema = `
CREATE TABLE blobs (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, length INTEGER NOT NULL);
CREATE TABLE symbols (blob INTEGER PRIMARY KEY, list TEXT NOT NULL);
CREATE TABLE vectors (blob INTEGER NOT NULL, model TEXT NOT NULL, count INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (model, blob));
CREATE VIRTUAL TABLE words USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_'");
CREATE VIRTUAL TABLE postings USING fts5vocab(words, instance);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
`

// The files in the index's directory.
const (
	fileName  = "index.db"
	writeLock = "lock"
	embedLock = "embed.lock"
)

var (
	errDamaged    = errors.New("the index is damaged, or of another version")
	errUnwritable = errors.New("the index cannot be written")
)

// Index is an open index.
type Index struct {
	db  *sql.DB
	dir string
	// Private is true for a copy that is thrown away after use.
	Private bool
}

// With calls use with the index in dir. A damaged index is made anew, and one that cannot be written is replaced by a
// private copy, so use must be safe to repeat.
func With(ctx context.Context, dir string, use func(*Index) error) error {
	err := useOrRebuild(ctx, Index{dir: dir}, use)
	_, fromSQLite := errors.AsType[*sqlite.Error](err)
	copyMayHelp := fromSQLite || errors.Is(err, errUnwritable)
	if !copyMayHelp || ctx.Err() != nil {
		return err
	}
	private, err := os.MkdirTemp("", "lodestar-context")
	if err != nil {
		return fmt.Errorf("neither %s nor the temporary directory can hold an index: %w", dir, err)
	}
	defer func() { _ = os.RemoveAll(private) }()
	// A copy that is missing, or torn by a writer, only costs the time to build it again.
	for _, name := range []string{fileName, fileName + "-journal"} {
		_ = copyFile(filepath.Join(dir, name), filepath.Join(private, name))
	}
	return useOrRebuild(ctx, Index{dir: private, Private: true}, use)
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// useOrRebuild calls use with the index. If that turns out to be damaged, it is deleted and use is called again.
func useOrRebuild(ctx context.Context, x Index, use func(*Index) error) error {
	path := filepath.Join(x.dir, fileName)
	before, _ := os.Stat(path)
	if err := x.openAndUse(ctx, use); !damaged(err) {
		return err
	}
	unlock, err := x.lock(ctx, writeLock)
	if err != nil {
		return err
	}
	if now, _ := os.Stat(path); before == nil || os.SameFile(before, now) { // else another process has mended it
		err = errors.Join(os.RemoveAll(path+"-journal"), os.RemoveAll(path))
	}
	unlock()
	if err != nil {
		return fmt.Errorf("%w: %w", errUnwritable, err)
	}
	return x.openAndUse(ctx, use)
}

func damaged(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code() & 0xff // a plain error means that a table or a column is missing
		return code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || code == codes.SQLITE_ERROR
	}
	return errors.Is(err, errDamaged)
}

func (x *Index) openAndUse(ctx context.Context, use func(*Index) error) error {
	path, err := filepath.Abs(filepath.Join(x.dir, fileName))
	err = errors.Join(err, gitfile.MkdirAll(x.dir, 0o777))
	if err != nil {
		return fmt.Errorf("%w: %w", errUnwritable, err)
	}
	// The rollback journal, unlike the write-ahead log, lets a process read without writing anything.
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(normal)&_pragma=cache_size(-65536)"}
	x.db, err = sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	defer func() { _ = x.db.Close() }()
	x.db.SetMaxOpenConns(1)
	if err := x.ensureSchema(ctx); err != nil {
		return err
	}
	return use(x)
}

// ensureSchema makes the tables of a new index, and refuses an index of another version.
func (x *Index) ensureSchema(ctx context.Context) error {
	var found int
	if err := x.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err != nil {
		return err
	}
	if found == 0 {
		err := x.write(ctx, func(tx *sql.Tx) error {
			// Another process may have made the tables while this one waited for the lock.
			if err := tx.QueryRow("PRAGMA user_version").Scan(&found); err != nil || found != 0 {
				return err
			}
			found = version
			_, err := tx.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, version))
			return err
		})
		if err != nil {
			return err
		}
	}
	if found != version {
		return errDamaged
	}
	return nil
}

// lock queues processes on a lock that the kernel frees when its holder dies.
func (x *Index) lock(ctx context.Context, name string) (unlock func(), err error) {
	lock := gitfile.NewLock(filepath.Join(x.dir, name))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("%w: %w", errUnwritable, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// write runs one transaction. ctx bounds only the wait for its turn.
func (x *Index) write(ctx context.Context, change func(*sql.Tx) error) error {
	unlock, err := x.lock(ctx, writeLock)
	if err != nil {
		return err
	}
	defer unlock()
	tx, err := x.db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// each calls row for every row of a query, after scanning it into targets.
func (x *Index) each(query string, args, targets []any, row func() error) error {
	rows, err := x.db.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}
