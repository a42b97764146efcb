package crew

import (
	"context"
	"io"
	"math"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/sys/process"
)

// A Worker is a child that carries out one order after another, so that what they
// have in common is worked out once. It ends when its parent closes it, or dies.
type Worker[Order, Answer any] struct{ child *running }

// StartWorker starts c, and gives it a Stdin and an Output of its own. It is signalled as by Run.
func StartWorker[Order, Answer any](ctx context.Context, c Child) (*Worker[Order, Answer], error) {
	stdin, orders, err := os.Pipe()
	if err != nil {
		return nil, c.noAnswer(ctx, err)
	}
	defer stdin.Close()
	c.Stdin = stdin
	var child *running
	if c.Output, err = process.TempFile(); err == nil {
		child, err = start(ctx, c)
	}
	if err != nil {
		_, _ = orders.Close(), c.Output.Close()
		return nil, err
	}
	child.orders = orders
	return &Worker[Order, Answer]{child}, nil
}

// Ask waits for the answer to an order, whose name is put before its warnings.
// After an error the worker takes no more.
func (w *Worker[Order, Answer]) Ask(ctx context.Context, name string, order Order) (answer Answer, err error) {
	w.child.Name = name
	if err := w.child.Output.Truncate(0); err != nil {
		return answer, err
	}
	if _, err := w.child.Output.Seek(0, io.SeekStart); err != nil { // The child shares the offset.
		return answer, err
	}
	line, err := json.Marshal(order, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return answer, err
	}
	_, _ = w.child.orders.Write(append(line, '\n')) // If it has gone, it gives no answer either.
	return readAnswer[Answer](ctx, w.child)
}

// Output has what its commands printed for the last order, until the next.
func (w *Worker[_, _]) Output() io.Reader {
	return io.NewSectionReader(w.child.Output, 0, math.MaxInt64)
}

// Close returns when the worker has ended.
func (w *Worker[_, _]) Close() {
	w.child.wait()
	_ = w.child.Output.Close()
}

// Serve is the worker's side. It returns when there are no more orders, or none can be answered.
func Serve[Order any](orders io.Reader, answer func(Order) error) error {
	decoder := jsontext.NewDecoder(orders, jsontext.AllowInvalidUTF8(true))
	for {
		var order Order
		if json.UnmarshalDecode(decoder, &order) != nil {
			return nil //nolint:nilerr // The parent has no more, or has died in the middle of one.
		}
		if err := answer(order); err != nil {
			return err
		}
	}
}
