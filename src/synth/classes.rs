//! The classes of a synthetic dump.

pub mod type_code {
    pub const REFERENCE: u8 = 2;
    pub const BOOLEAN: u8 = 4;
    pub const BYTE: u8 = 8;
    pub const INT: u8 = 10;
    pub const LONG: u8 = 11;
}

/// In the order of [`CLASSES`].
#[derive(Clone, Copy)]
pub enum Class {
    ObjectArray,
    String,
    Thread,
    Map,
    MapNode,
    List,
    Lock,
    Condition,
    WaitNode,
    BasePool,
    Pool,
    Deque,
    Pooled,
    State,
    Connection,
    Pipeline,
    Link,
    Cache,
    Order,
}

pub struct Definition {
    pub name: &'static str,
    pub superclass: Option<Class>,
    /// Names, each with `:` and Java's letter for its type unless it is a reference.
    fields: &'static str,
}

const fn class(name: &'static str, fields: &'static str) -> Definition {
    Definition {
        name,
        superclass: None,
        fields,
    }
}

pub const CLASSES: [Definition; 19] = [
    class("[Ljava/lang/Object;", ""),
    class("java/lang/String", "value hash:I coder:Z"),
    class("java/lang/Thread", "name tid:J threadStatus:I parkBlocker"),
    class("java/util/HashMap", "table"),
    class("java/util/HashMap$Node", "hash:I key value next"),
    class("java/util/ArrayList", "elementData size:I"),
    class("java/util/concurrent/locks/ReentrantLock", "sync"),
    class(
        "java/util/concurrent/locks/AbstractQueuedSynchronizer$ConditionObject",
        "firstWaiter",
    ),
    class(
        "java/util/concurrent/locks/AbstractQueuedSynchronizer$Node",
        "thread waitStatus:I nextWaiter",
    ),
    class(
        "org/apache/commons/pool2/impl/BaseGenericObjectPool",
        "maxTotal:I maxWaitMillis:J blockWhenExhausted:Z closed:Z testOnBorrow:Z \
         borrowedCount:J createdCount:J destroyedCount:J \
         destroyedByBorrowValidationCount:J destroyedByEvictorCount:J",
    ),
    Definition {
        superclass: Some(Class::BasePool),
        ..class(
            "org/apache/commons/pool2/impl/GenericObjectPool",
            "idleObjects allObjects factory createCount:J minIdle:I",
        )
    },
    class(
        "org/apache/commons/pool2/impl/LinkedBlockingDeque",
        "count:I lock notEmpty",
    ),
    class(
        "org/apache/commons/pool2/impl/DefaultPooledObject",
        "object state lastBorrowTime:J lastReturnTime:J",
    ),
    class("org/apache/commons/pool2/PooledObjectState", ""),
    class("app/Connection", "pool"),
    class("app/Pipeline", "connections"),
    class("app/Link", "next"),
    class("app/Cache", "table more"),
    class("app/Order", "id:J price:J count:I customer items"),
];

/// Every worker's stack.
pub const FRAMES: [(Class, &str); 4] = [
    (Class::Condition, "await"),
    (Class::Pool, "borrowObject"),
    (Class::Pipeline, "query"),
    (Class::Thread, "run"),
];

impl Definition {
    /// Each field's name and HPROF type.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, u8)> {
        self.fields
            .split_whitespace()
            .map(|field| match field.split_once(':') {
                Some((name, "Z")) => (name, type_code::BOOLEAN),
                Some((name, "I")) => (name, type_code::INT),
                Some((name, _)) => (name, type_code::LONG),
                None => (field, type_code::REFERENCE),
            })
    }
}
