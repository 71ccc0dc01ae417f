package acme.pools;

import java.util.function.IntSupplier;

/** A count that a library keeps, however awkward it is to get at. */
public interface Counter extends IntSupplier {
    int read() throws Exception;

    @Override
    default int getAsInt() {
        try {
            return read();
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }
}
