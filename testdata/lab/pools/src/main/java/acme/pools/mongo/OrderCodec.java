package acme.pools.mongo;

import lab.Task;
import lab.Threads;
import org.bson.BsonReader;
import org.bson.BsonWriter;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.Codec;
import org.bson.codecs.DecoderContext;
import org.bson.codecs.EncoderContext;

/** Runs a task while it decodes, as a mapper does when it follows a reference. The connection is still lent then. */
final class OrderCodec implements Codec<OrderCodec.Order> {
    private final Task whileDecoding;

    OrderCodec(Task whileDecoding) {
        this.whileDecoding = whileDecoding;
    }

    @Override
    public Order decode(BsonReader reader, DecoderContext context) {
        new BsonDocumentCodec().decode(reader, context);
        Threads.job(whileDecoding).run();
        return new Order();
    }

    @Override
    public void encode(BsonWriter writer, Order order, EncoderContext context) {
        throw new UnsupportedOperationException("orders are only read");
    }

    @Override
    public Class<Order> getEncoderClass() {
        return Order.class;
    }

    static final class Order {}
}
