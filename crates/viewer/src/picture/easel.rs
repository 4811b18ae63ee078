//! The thread that draws. It always works on the latest order, and rests when that is finished.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use eframe::egui::{ColorImage, Context};
use meshkiln::Settling;
use meshkiln::glam::UVec2;
use meshkiln::stages::render::View;

use super::canvas::Canvas;
use super::{Subject, image_of};
use crate::Failure;

/// How long the camera must rest before slower work starts, which would hold up its next move.
const REST: Duration = Duration::from_millis(100);

/// What to draw before and after the split, each over the whole picture.
#[derive(Clone, PartialEq)]
pub struct Order {
    pub subjects: [Option<Subject>; 2],
    pub view: View,
    pub size: UVec2,
}

/// News from the thread.
#[derive(Default)]
pub struct Drawn {
    /// Those that have changed.
    pub pictures: [Option<ColorImage>; 2],
    /// How far the least finished one has come, and on which device.
    pub settling: Settling,
    pub device: String,
    pub failure: Option<Failure>,
    /// How many orders had been taken.
    orders: u64,
}

pub struct Easel {
    last: Option<Order>,
    sent: u64,
    is_finished: bool,
    orders: Option<Sender<Order>>,
    news: Receiver<Drawn>,
    thread: Option<JoinHandle<()>>,
}

impl Easel {
    pub fn new(window: Context, threads: usize) -> Self {
        let ((orders, inbox), (outbox, news)) = (channel(), channel());
        let tell = move |drawn| {
            drop(outbox.send(drawn));
            window.request_repaint();
        };
        let thread =
            std::thread::spawn(move || match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
                Ok(pool) => work(&inbox, &pool, tell),
                Err(error) => tell(Drawn { failure: Some(error.into()), ..Drawn::default() }),
            });
        Self { last: None, sent: 0, is_finished: true, orders: Some(orders), news, thread: Some(thread) }
    }

    pub fn order(&mut self, order: Order) {
        if self.last.as_ref() != Some(&order) {
            self.orders.iter().for_each(|orders| drop(orders.send(order.clone())));
            (self.last, self.sent, self.is_finished) = (Some(order), self.sent + 1, false);
        }
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    pub fn news(&mut self) -> Option<Drawn> {
        let drawn = self.news.try_recv().ok()?;
        self.is_finished = drawn.orders == self.sent && drawn.settling.settled >= 1.0;
        Some(drawn)
    }
}

impl Drop for Easel {
    /// Drivers can crash if the process exits while they work.
    fn drop(&mut self) {
        self.orders = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

fn work(inbox: &Receiver<Order>, pool: &rayon::ThreadPool, tell: impl Fn(Drawn)) {
    let (mut canvases, mut orders, mut patience) = ([None, None], 0, Duration::MAX);
    loop {
        let order = match inbox.recv_timeout(patience) {
            Ok(first) => [first].into_iter().chain(inbox.try_iter()).inspect(|_| orders += 1).last(),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let mut drawn = Drawn { orders, settling: Settling { samples: 0, settled: 1.0 }, ..Drawn::default() };
        for (side, slot) in canvases.iter_mut().enumerate() {
            match pool.install(|| step(slot, order.as_ref().map(|order| (order, &order.subjects[side])))) {
                Ok(picture) => drawn.pictures[side] = picture,
                Err(failure) => (*slot, drawn.failure) = (None, Some(failure)),
            }
            if let Some(canvas) =
                slot.as_ref().filter(|canvas| canvas.settling.settled <= drawn.settling.settled)
            {
                (drawn.settling, drawn.device) = (canvas.settling, canvas.device());
            }
        }
        patience = match order {
            _ if drawn.settling.settled >= 1.0 => Duration::MAX,
            Some(_) => REST,
            None => Duration::ZERO,
        };
        tell(drawn);
    }
}

/// Starts on an order, unless it leaves this side as it was; without one, goes on with the picture.
fn step(
    slot: &mut Option<Canvas>,
    order: Option<(&Order, &Option<Subject>)>,
) -> Result<Option<ColorImage>, Failure> {
    let pixels = match (order, slot.as_mut()) {
        (None, Some(canvas)) if !canvas.is_finished() => canvas.refine()?,
        (None, _) => None,
        (Some((_, None)), _) => slot.take().and(None),
        (Some((order, Some(subject))), Some(old))
            if (&old.subject, old.view, old.size) == (subject, order.view, order.size) =>
        {
            None
        }
        (Some((order, Some(subject))), old) => {
            let shrink = old.map_or(2, |old| old.shrink);
            Some(slot.insert(Canvas::new(subject.clone(), order.view, order.size, shrink)).quick()?)
        }
    };
    Ok(pixels.as_ref().map(image_of))
}
